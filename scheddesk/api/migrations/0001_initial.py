from django.db import migrations, models

import routines.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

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
                ("identity", models.CharField(max_length=64, unique=True)),
                ("asked", models.CharField(max_length=64)),
                ("answer", models.JSONField()),
                ("created_at", routines.models.fields.InstantField(db_index=True)),
            ],
        ),
    ]
