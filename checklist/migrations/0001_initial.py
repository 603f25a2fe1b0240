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
            name="Outage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", routines.models.fields.InstantField(null=True)),
                ("end", routines.models.fields.InstantField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Scheduler",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                ("workers", models.PositiveIntegerField()),
                ("started_at", routines.models.fields.InstantField()),
                ("seen_at", routines.models.fields.InstantField()),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="AdHoc",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_at", routines.models.fields.InstantField(null=True)),
                ("parameters", models.JSONField(null=True)),
                ("author", models.CharField(max_length=200)),
                ("message", models.TextField(blank=True)),
                ("created_at", routines.models.fields.InstantField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.routineversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", routines.models.fields.InstantField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("succeeded", "Succeeded"),
                            ("step_ended", "Step ended"),
                            ("retrying", "Will be retried"),
                            ("failed", "Failed"),
                            ("report_ignored", "Report ignored"),
                            ("not_needed", "Not needed"),
                            ("held", "Held for a person"),
                            ("requested", "Run requested"),
                            ("rescheduled", "Moved or changed"),
                            ("cancelled", "Cancelled"),
                            ("marked_done", "Marked done"),
                            ("invalidated", "Invalidated"),
                            ("retried", "Tried again"),
                            ("backfilled", "Backfilled"),
                            ("released", "Released"),
                            ("created", "Routine created"),
                            ("edited", "Routine edited"),
                            ("paused", "Routine paused"),
                            ("resumed", "Routine resumed"),
                            ("archived", "Routine archived"),
                            ("unarchived", "Routine brought back"),
                            ("window_moved", "Window moved"),
                            ("settings_changed", "Settings changed"),
                            ("file_error", "Error in a file"),
                            ("scheduler", "Scheduler"),
                        ],
                        max_length=16,
                    ),
                ),
                ("actor", models.CharField(max_length=200, null=True)),
                ("scheduled_for", routines.models.fields.InstantField(null=True)),
                ("number", models.PositiveIntegerField(default=0)),
                ("last_for", routines.models.fields.InstantField(null=True)),
                ("message", models.TextField(blank=True)),
                ("details", models.JSONField(null=True)),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="routines.routine",
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seen_at", routines.models.fields.InstantField(null=True)),
                ("paused", models.BooleanField(default=False)),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="checklist.scheduler",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subtotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("routine_id", models.BigIntegerField()),
                ("start", models.BigIntegerField()),
                ("changes", models.BigIntegerField()),
                ("counted", models.BigIntegerField()),
                ("total", models.IntegerField(null=True)),
                ("late", models.IntegerField(null=True)),
                ("in_time", models.IntegerField(null=True)),
                ("timed", models.IntegerField(null=True)),
                ("within_minute", models.IntegerField(null=True)),
                ("within_ten_minutes", models.IntegerField(null=True)),
                ("within_hour", models.IntegerField(null=True)),
                ("within_day", models.IntegerField(null=True)),
                ("last_done", models.FloatField(null=True)),
                ("runs", models.IntegerField(null=True)),
                ("run_total", models.FloatField(null=True)),
                ("shortest", models.FloatField(null=True)),
                ("longest", models.FloatField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("changes__gt", models.F("counted"))),
                        fields=["routine_id", "start"],
                        name="subtotal_stale",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("routine_id", "start"), name="no_subtotal_twice")
                ],
            },
        ),
        migrations.CreateModel(
            name="SubtotalMark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("last_event", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="no_second_subtotal_mark")
                ],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scheduled_for", routines.models.fields.InstantField()),
                ("number", models.PositiveIntegerField(default=0)),
                ("previous_for", routines.models.fields.InstantField(null=True)),
                ("off_schedule", models.BooleanField(default=False)),
                ("count", models.BigIntegerField(default=1)),
                ("last_for", routines.models.fields.InstantField()),
                ("span", models.TextField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("retrying", "Retrying"),
                            ("failed", "Failed"),
                            ("succeeded", "Succeeded"),
                            ("cancelled", "Cancelled"),
                            ("marked_done", "Marked done"),
                            ("not_needed", "Not needed"),
                        ],
                        default="waiting",
                        max_length=11,
                    ),
                ),
                (
                    "flag",
                    models.CharField(
                        choices=[
                            ("missed", "Missed while no scheduler was running"),
                            ("restored", "May have run since the backup was made"),
                            ("input_cancelled", "A task that it waits for was cancelled"),
                            ("clock_ahead", "Ran while the clock was ahead"),
                        ],
                        max_length=15,
                        null=True,
                    ),
                ),
                ("run_at", routines.models.fields.InstantField()),
                ("overrides", models.JSONField(null=True)),
                ("requested", models.BooleanField(default=False)),
                (
                    "catch_up",
                    models.CharField(
                        choices=[
                            ("each", "Run each one"),
                            ("together", "Run once for all"),
                            ("ask", "Ask me"),
                        ],
                        max_length=8,
                        null=True,
                    ),
                ),
                ("go_ahead", models.BooleanField(default=False)),
                ("invalidations", models.PositiveIntegerField(default=0)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("position", models.JSONField(null=True)),
                ("next_step_at", routines.models.fields.InstantField(null=True)),
                ("started_at", routines.models.fields.InstantField(null=True)),
                ("message", models.TextField(blank=True)),
                ("completed_at", routines.models.fields.InstantField(null=True)),
                ("settled_by", models.CharField(max_length=200, null=True)),
                ("adhoc_record", models.JSONField(null=True)),
                ("folded", models.BooleanField(default=False)),
                (
                    "adhoc",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="checklist.adhoc",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="checklist.event",
                    ),
                ),
                (
                    "governed_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.routineversion",
                    ),
                ),
                (
                    "lead",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="followers",
                        to="checklist.task",
                    ),
                ),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="routines.routine",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.routineversion",
                    ),
                ),
                (
                    "waits_for",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.routine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveIntegerField()),
                ("step", models.JSONField(null=True)),
                ("module", models.CharField(max_length=100)),
                ("parameters", models.JSONField()),
                ("used", models.JSONField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("unknown", "Outcome unknown"),
                            ("stopped", "Stopped by a person"),
                        ],
                        max_length=9,
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("started_at", routines.models.fields.InstantField()),
                ("deadline", routines.models.fields.InstantField(null=True)),
                ("finished_at", routines.models.fields.InstantField(null=True)),
                ("host", models.CharField(max_length=255)),
                ("detached", models.BooleanField(default=False)),
                ("awaits_callback", models.BooleanField(default=False)),
                ("own_report", models.JSONField(null=True)),
                ("busy", models.BooleanField()),
                ("superseded", models.BooleanField(default=False)),
                (
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="routines.routine",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="routines.routineversion",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="checklist.task"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=220)),
                ("shared", models.BooleanField()),
                ("between_steps", models.BooleanField()),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="holds", to="checklist.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ChecklistEntry",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("checklist.task",),
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", routines.models.fields.InstantField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="no_second_window")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at"], name="event_at"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["routine", "at"], name="event_of_routine"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["scheduled_for", "routine"], name="event_of_task"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("last_for__isnull", False)),
                fields=["routine", "last_for"],
                name="event_of_span",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["kind", "at"], name="event_of_kind"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor__isnull", False)), fields=["actor", "at"], name="event_of_actor"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.CheckConstraint(
                condition=models.Q(("scheduled_for", None), ("routine__isnull", False), _connector="OR"),
                name="no_task_without_a_routine",
            ),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.CheckConstraint(condition=models.Q(("id", 1)), name="no_second_lease"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("state__in", ("waiting", "retrying"))),
                fields=["routine", "run_at", "scheduled_for", "number"],
                name="task_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["scheduled_for", "routine"], name="task_in_time_order"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["state", "scheduled_for"], name="task_of_state"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("completed_at", None)),
                fields=["routine", "scheduled_for"],
                name="task_open",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("completed_at__isnull", False)),
                fields=["completed_at"],
                name="task_settled",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(
                    ("completed_at__isnull", False),
                    models.Q(
                        ("attempts", 0), models.Q(("state", "succeeded"), _negated=True), _connector="OR"
                    ),
                ),
                fields=["routine", "scheduled_for"],
                name="task_settled_otherwise",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("span__isnull", False)), fields=["routine", "last_for"], name="task_span"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("event__isnull", False)), fields=["event"], name="task_of_event"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("adhoc__isnull", False)), fields=["adhoc"], name="task_of_adhoc"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("lead__isnull", False)), fields=["lead"], name="task_of_lead"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("waits_for__isnull", False)),
                fields=["waits_for", "scheduled_for"],
                name="task_dependent",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("next_step_at__isnull", False)),
                fields=["next_step_at"],
                name="task_next_step",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("flag__isnull", False)), fields=["flag"], name="task_flagged"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                fields=("routine", "scheduled_for", "number"), name="no_task_twice"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        models.Q(
                            ("state", "waiting"),
                            ("state", "running"),
                            ("state", "retrying"),
                            ("state", "failed"),
                            _connector="OR",
                        ),
                        ("completed_at", None),
                        ("folded", False),
                    ),
                    models.Q(
                        models.Q(
                            ("state", "succeeded"),
                            ("state", "marked_done"),
                            ("state", "not_needed"),
                            ("state", "cancelled"),
                            _connector="OR",
                        ),
                        ("adhoc", None),
                        ("completed_at__isnull", False),
                        ("lead", None),
                    ),
                    _connector="OR",
                ),
                name="no_task_half_settled",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "succeeded"), _negated=True),
                    ("event__isnull", False),
                    ("folded", True),
                    _connector="OR",
                ),
                name="no_success_without_its_event",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("count", 1), ("last_for", models.F("scheduled_for")), ("span", None)),
                    models.Q(
                        ("attempts", 0),
                        ("count__gt", 1),
                        ("last_for__gt", models.F("scheduled_for")),
                        ("number", 0),
                        ("span__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="no_span_of_extra_or_started_tasks",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["routine", "id"], name="run_of_routine"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("state__in", ("failed", "unknown", "stopped"))),
                fields=["state"],
                name="run_ended_badly",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("busy", True)), fields=("task",), name="no_task_running_twice"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("busy", True), ("finished_at", None), ("state", "running")),
                    models.Q(models.Q(("state", "running"), _negated=True), ("finished_at__isnull", False)),
                    _connector="OR",
                ),
                name="no_ended_run_without_an_end",
            ),
        ),
    ]
