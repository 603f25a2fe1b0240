import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import routines.models.calendar
import routines.models.fields
import routines.models.routine


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Calendar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                ("country", models.CharField(blank=True, max_length=10, verbose_name="country")),
                ("subdivision", models.CharField(blank=True, max_length=50, verbose_name="region")),
                ("market", models.CharField(blank=True, max_length=20, verbose_name="market")),
                (
                    "weekend",
                    models.JSONField(
                        blank=True, default=routines.models.calendar.usual_weekend, verbose_name="weekend"
                    ),
                ),
                ("days_off", models.JSONField(blank=True, default=list, verbose_name="days off")),
                (
                    "working_days",
                    models.JSONField(blank=True, default=list, verbose_name="extra working days"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Chain",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                ("steps", models.JSONField(default=list, verbose_name="steps")),
                (
                    "max_tasks",
                    models.PositiveIntegerField(
                        blank=True, null=True, verbose_name="most tasks in it at once"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Command",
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
                        help_text="Operators choose it by this.",
                        max_length=200,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500, verbose_name="description")),
                (
                    "argv",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text='The program and its arguments, such as ["/opt/load", "--day", "{period_start:%Y-%m-%d}"]. They may hold {scheduled_for}, {period_start}, {period_end} and any parameter’s name in braces.',
                        verbose_name="arguments",
                    ),
                ),
                (
                    "script",
                    models.TextField(
                        blank=True,
                        help_text="Instead of arguments. The system’s shell runs it, unless its first line starts with #!. It reads parameters from variables such as SCHEDDESK_PARAM_REGION.",
                        verbose_name="script",
                    ),
                ),
                (
                    "stdin",
                    models.TextField(
                        blank=True, help_text="Text for the program to read.", verbose_name="standard input"
                    ),
                ),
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
                    "cwd",
                    models.CharField(
                        blank=True,
                        help_text="By default, work/ in the data folder.",
                        max_length=1000,
                        verbose_name="working folder",
                    ),
                ),
                (
                    "env",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Extra variables, such as {"MODE": "full", "PASSWORD": "{secret:warehouse}"}.',
                        verbose_name="environment",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Routine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(
                        default=routines.models.routine.new_token, editable=False, max_length=12
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("folder", models.CharField(blank=True, max_length=200, verbose_name="folder")),
                ("revision", models.CharField(default=routines.models.routine.new_token, max_length=12)),
                ("paused_at", routines.models.fields.InstantField(null=True)),
                ("paused_until", routines.models.fields.InstantField(null=True)),
                (
                    "on_resume",
                    models.CharField(
                        blank=True, choices=[("run", "Run them"), ("skip", "Skip them")], max_length=4
                    ),
                ),
                ("archived_at", routines.models.fields.InstantField(null=True)),
                ("planned_from", routines.models.fields.InstantField()),
                ("planned_until", routines.models.fields.InstantField()),
                ("last_due_at", routines.models.fields.InstantField(null=True)),
                ("next_due_at", routines.models.fields.InstantField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("counted", models.BigIntegerField(default=0)),
                ("counted_until", models.BigIntegerField(default=0)),
                ("wake_at", routines.models.fields.InstantField(null=True)),
                ("behind", models.BooleanField(default=False)),
                ("blocked_by", models.CharField(max_length=220, null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Lock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closed", models.BooleanField(default=False, editable=False)),
                ("hours", models.TextField(blank=True, editable=False)),
                ("timezone", models.CharField(blank=True, editable=False, max_length=64)),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
                (
                    "max_shared",
                    models.PositiveIntegerField(
                        blank=True, null=True, verbose_name="most tasks that may share it"
                    ),
                ),
                ("stop_on_failure", models.BooleanField(default=False, editable=False)),
                (
                    "calendar",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="routines.calendar",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closed", models.BooleanField(default=False, editable=False)),
                ("hours", models.TextField(blank=True, editable=False)),
                ("timezone", models.CharField(blank=True, editable=False, max_length=64)),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
                ("size", models.PositiveIntegerField(verbose_name="most runs at once")),
                (
                    "calendar",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="routines.calendar",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RoutineVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("effective_from", routines.models.fields.InstantField()),
                ("created_at", routines.models.fields.InstantField()),
                ("author", models.CharField(blank=True, max_length=200)),
                ("note", models.CharField(blank=True, max_length=1000, verbose_name="note")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("folder", models.CharField(blank=True, max_length=200, verbose_name="folder")),
                ("module", models.CharField(max_length=100, verbose_name="module")),
                ("parameters", models.JSONField(blank=True, default=dict, verbose_name="parameters")),
                ("schedule", models.TextField(verbose_name="schedule")),
                ("description", models.TextField(blank=True)),
                ("manual", models.BooleanField(default=False)),
                ("timezone", models.CharField(max_length=64, verbose_name="time zone")),
                (
                    "first_run",
                    routines.models.fields.InstantField(blank=True, null=True, verbose_name="first run"),
                ),
                ("anchor", routines.models.fields.InstantField()),
                ("until", routines.models.fields.InstantField(blank=True, null=True, verbose_name="until")),
                (
                    "max_runs",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="number of tasks",
                    ),
                ),
                (
                    "on_day_off",
                    models.CharField(
                        choices=[
                            ("run", "Run anyway"),
                            ("skip", "Skip it"),
                            ("before", "Run on the working day before"),
                            ("after", "Run on the working day after"),
                        ],
                        default="run",
                        max_length=6,
                        verbose_name="on a day off",
                    ),
                ),
                (
                    "period",
                    models.CharField(
                        choices=[
                            ("since_previous", "The time since the previous task"),
                            ("previous_day", "The previous day"),
                            ("previous_week", "The previous week"),
                            ("previous_month", "The previous month"),
                            ("previous_quarter", "The previous quarter"),
                        ],
                        default="since_previous",
                        max_length=16,
                        verbose_name="period",
                    ),
                ),
                ("time_dependent", models.BooleanField(default=True, verbose_name="time dependent")),
                (
                    "catch_up",
                    models.CharField(
                        choices=[
                            ("each", "Run each one"),
                            ("together", "Run once for all"),
                            ("ask", "Ask me"),
                        ],
                        default="each",
                        max_length=8,
                        verbose_name="if it is missed",
                    ),
                ),
                (
                    "max_attempts",
                    models.PositiveIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="attempts",
                    ),
                ),
                (
                    "retry_delay",
                    models.PositiveIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(31622400),
                        ],
                        verbose_name="retry delay",
                    ),
                ),
                (
                    "timeout",
                    models.PositiveIntegerField(
                        blank=True,
                        default=21600,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(31622400),
                        ],
                        verbose_name="time limit",
                    ),
                ),
                ("safe_to_repeat", models.BooleanField(default=False, verbose_name="safe to repeat")),
                (
                    "due_within",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(31622400),
                        ],
                        verbose_name="late after",
                    ),
                ),
                (
                    "max_parallel",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="tasks at once",
                    ),
                ),
                ("strict_order", models.BooleanField(default=False, verbose_name="strict order")),
                ("notify", models.JSONField(blank=True, default=list, verbose_name="notify")),
                (
                    "notify_on_success",
                    models.BooleanField(default=False, verbose_name="send each success with its files"),
                ),
                ("after", models.JSONField(blank=True, default=list, verbose_name="after")),
                ("locks", models.JSONField(blank=True, default=list, verbose_name="locks")),
                ("pool", models.CharField(blank=True, max_length=200, verbose_name="pool")),
                (
                    "calendar",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.calendar",
                        verbose_name="working days",
                    ),
                ),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="routines.routine",
                    ),
                ),
            ],
            options={
                "ordering": ["routine_id", "number"],
            },
        ),
        migrations.AddField(
            model_name="routine",
            name="latest",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="routines.routineversion",
            ),
        ),
        migrations.AddConstraint(
            model_name="routineversion",
            constraint=models.UniqueConstraint(
                fields=("routine", "number"), name="no_fork_in_a_version_chain"
            ),
        ),
        migrations.AddConstraint(
            model_name="routineversion",
            constraint=models.CheckConstraint(
                condition=models.Q(("max_attempts__gte", 1), ("max_parallel__gte", 1), ("number__gte", 1)),
                name="no_zero_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="routine",
            index=models.Index(
                condition=models.Q(("archived_at", None), ("paused_at", None)),
                fields=["next_due_at"],
                name="routine_next_due",
            ),
        ),
        migrations.AddIndex(
            model_name="routine",
            index=models.Index(
                condition=models.Q(("blocked_by", None), ("wake_at__isnull", False)),
                fields=["behind", "wake_at", "id"],
                name="routine_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="routine",
            index=models.Index(
                condition=models.Q(("blocked_by__isnull", False)),
                fields=["blocked_by"],
                name="routine_blocked",
            ),
        ),
        migrations.AddIndex(
            model_name="routine",
            index=models.Index(
                condition=models.Q(("paused_until__isnull", False)),
                fields=["paused_until"],
                name="routine_pause_end",
            ),
        ),
        migrations.AddConstraint(
            model_name="routine",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)),
                fields=("name",),
                name="no_two_active_routines_of_one_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="routine",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("paused_until", None),
                    models.Q(("on_resume__in", ["run", "skip"]), ("paused_at__isnull", False)),
                    _connector="OR",
                ),
                name="no_pause_end_without_a_choice",
            ),
        ),
    ]
