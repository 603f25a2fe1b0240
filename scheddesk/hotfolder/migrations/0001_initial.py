import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("routines", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LiveFolder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(unique=True)),
                ("inode", models.CharField(max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="LiveFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("lock", "Lock"),
                            ("process_class", "Process class"),
                            ("schedule", "Schedule"),
                            ("job", "Job"),
                            ("job_chain", "Job chain"),
                            ("order", "Order"),
                            ("routine", "Routine"),
                            ("folder", "Folder"),
                        ],
                        max_length=13,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("replacing", "Being replaced"),
                            ("removing", "Being removed"),
                            ("waiting", "Waiting"),
                            ("error", "Error"),
                            ("removed", "Removed"),
                        ],
                        max_length=9,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("notes", models.JSONField(default=list)),
                ("waits_for", models.JSONField(default=list)),
                ("sources", models.JSONField(default=dict)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("was_paused", models.BooleanField(default=False)),
                (
                    "routine",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="live_file",
                        to="routines.routine",
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
    ]
