import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import scheddesk.modules.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Broker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "url",
                    scheddesk.modules.encryption.EncryptedField(
                        blank=True,
                        help_text="The workers’ broker_url, such as redis://:password@host:6379/0. It is never shown again. When editing, leave it empty to keep it.",
                        verbose_name="broker address",
                    ),
                ),
                (
                    "result_backend",
                    scheddesk.modules.encryption.EncryptedField(
                        blank=True,
                        help_text="The workers’ result_backend. It is never shown again either.",
                        verbose_name="result backend",
                    ),
                ),
            ],
            options={
                "verbose_name": "Celery broker",
                "verbose_name_plural": "Celery brokers",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "url",
                    scheddesk.modules.encryption.EncryptedField(
                        blank=True,
                        help_text="An SQLAlchemy URL, such as postgresql+psycopg://user:password@host/sales or sqlite:////srv/sales.db. It is never shown again. When editing, leave it empty to keep it.",
                        verbose_name="address",
                    ),
                ),
            ],
            options={
                "verbose_name": "database connection",
                "verbose_name_plural": "database connections",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='What operators fill in, such as [{"name": "region", "type": "choice", "choices": ["north", "south"]}]. The types are text, integer, decimal, boolean, date and choice. Each may also have a label, help, a default and "required": false.',
                        verbose_name="parameters",
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        help_text="Such as https://erp.example.com/close. After the host it may hold {period_start:%Y-%m-%d}, a parameter’s name in braces or {secret:name}.",
                        max_length=2000,
                        verbose_name="address",
                    ),
                ),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("POST", "POST"),
                            ("PUT", "PUT"),
                            ("PATCH", "PATCH"),
                            ("GET", "GET"),
                            ("DELETE", "DELETE"),
                        ],
                        default="POST",
                        help_text="GET sends no body.",
                        max_length=6,
                        verbose_name="method",
                    ),
                ),
                (
                    "headers",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Such as {"Authorization": "Bearer {secret:erp}"}.',
                        verbose_name="headers",
                    ),
                ),
                (
                    "signing_key",
                    scheddesk.modules.encryption.EncryptedField(
                        blank=True,
                        help_text="Requests are signed with it. It is never shown again; leave it empty to keep it.",
                        verbose_name="signing key",
                    ),
                ),
                (
                    "timeout",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="Seconds for the whole request. Longer work should answer 202 and call back.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="time limit",
                    ),
                ),
            ],
            options={
                "verbose_name": "endpoint",
                "verbose_name_plural": "endpoints",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Secret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "value",
                    scheddesk.modules.encryption.EncryptedField(
                        blank=True,
                        help_text="It is never shown again. When editing, leave it empty to keep it.",
                        verbose_name="value",
                    ),
                ),
            ],
            options={
                "verbose_name": "secret",
                "verbose_name_plural": "secrets",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CeleryTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='What operators fill in, such as [{"name": "region", "type": "choice", "choices": ["north", "south"]}]. The types are text, integer, decimal, boolean, date and choice. Each may also have a label, help, a default and "required": false.',
                        verbose_name="parameters",
                    ),
                ),
                (
                    "task_name",
                    models.CharField(
                        help_text="As the workers know it, such as sales.tasks.load.",
                        max_length=300,
                        verbose_name="name in Celery",
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        blank=True, help_text="By default, celery.", max_length=200, verbose_name="queue"
                    ),
                ),
                (
                    "also_send",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='Keyword arguments beside the parameters, such as ["period_start", "period_end"]. The others are scheduled_for, key, attempt and routine.',
                        verbose_name="also send",
                    ),
                ),
                (
                    "broker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="modules.broker",
                        verbose_name="Celery broker",
                    ),
                ),
            ],
            options={
                "verbose_name": "Celery task",
                "verbose_name_plural": "Celery tasks",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Query",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Others refer to it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='What operators fill in, such as [{"name": "region", "type": "choice", "choices": ["north", "south"]}]. The types are text, integer, decimal, boolean, date and choice. Each may also have a label, help, a default and "required": false.',
                        verbose_name="parameters",
                    ),
                ),
                (
                    "statement",
                    models.TextField(
                        help_text="It may use :period_start, :period_end, :scheduled_for, the same with _date added, :key, and any parameter’s name after a colon. Statements with a line holding only GO between them run as one transaction.",
                        verbose_name="statement",
                    ),
                ),
                (
                    "format",
                    models.CharField(
                        choices=[("xlsx", "Excel workbook"), ("csv", "CSV")],
                        default="xlsx",
                        help_text="Rows that it returns are attached to the run in this format.",
                        max_length=4,
                        verbose_name="result as",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="queries",
                        to="modules.connection",
                        verbose_name="database connection",
                    ),
                ),
            ],
            options={
                "verbose_name": "query",
                "verbose_name_plural": "queries",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
    ]
