import django.db.models.deletion
from django.db import migrations, models

import routines.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("routines", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="HandOff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=200)),
                ("key", models.CharField(max_length=255)),
                ("digest", models.CharField(max_length=64)),
                ("answer", models.JSONField()),
                ("created_at", routines.models.fields.InstantField(db_index=True)),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="routines.routine",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("routine", "sender", "key"), name="no_key_twice")
                ],
            },
        ),
    ]
