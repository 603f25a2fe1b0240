import datetime
import uuid

import django.db.models.deletion
from django.db import migrations, models

import routines.models.fields
import scheddesk.modules.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("routines", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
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
                        help_text="The webhook address from Teams, Slack or Google Chat, any other https:// address that takes JSON, or an Apprise URL. It is never shown again. When editing, leave it empty to keep it.",
                        verbose_name="address",
                    ),
                ),
                ("service", models.CharField(editable=False, max_length=100)),
            ],
            options={
                "verbose_name": "channel",
                "verbose_name_plural": "channels",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Failing",
            fields=[
                (
                    "routine",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="routines.routine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                ("recipient", models.CharField(max_length=254, primary_key=True, serialize=False)),
                ("rested_at", routines.models.fields.InstantField()),
            ],
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.BigIntegerField(default=0)),
                ("late_until", routines.models.fields.InstantField(null=True)),
                ("digest_due", routines.models.fields.InstantField(null=True)),
                ("down_since", routines.models.fields.InstantField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="no_second_bookmark")
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                ("recipient", models.CharField(max_length=254)),
                ("lane", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("notices", "Notices"), ("success", "Success"), ("digest", "Digest")],
                        max_length=7,
                    ),
                ),
                ("subject", models.TextField()),
                ("body", models.TextField()),
                ("files", models.JSONField(default=list)),
                ("created_at", routines.models.fields.InstantField()),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("sent", "Sent"), ("set_aside", "Set aside")],
                        default="waiting",
                        max_length=9,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("next_try_at", routines.models.fields.InstantField()),
                ("sent_at", routines.models.fields.InstantField(null=True)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "indexes": [models.Index(fields=["state", "next_try_at"], name="message_due")],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipient", models.CharField(db_index=True, max_length=254)),
                (
                    "topic",
                    models.CharField(
                        choices=[
                            ("failed", "Failed"),
                            ("late", "Late"),
                            ("held", "Held"),
                            ("recovered", "Recovered"),
                            ("succeeded", "Succeeded"),
                            ("file_error", "File Error"),
                            ("backup_failed", "Backup Failed"),
                            ("down", "Down"),
                            ("back", "Back"),
                        ],
                        max_length=13,
                    ),
                ),
                ("count", models.BigIntegerField()),
                ("lines", models.JSONField()),
                ("first_at", routines.models.fields.InstantField()),
                ("last_at", routines.models.fields.InstantField()),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="routines.routine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("domains", models.JSONField(blank=True, default=list)),
                ("system_to", models.JSONField(blank=True, default=list)),
                ("digest_to", models.JSONField(blank=True, default=list)),
                ("digest_at", models.TimeField(default=datetime.time(7, 0))),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="no_second_policy")
                ],
            },
        ),
    ]
