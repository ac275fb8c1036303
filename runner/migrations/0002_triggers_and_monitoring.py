import uuid

import django.db.models.deletion
from django.db import migrations, models

import factories.clock
import factories.database


class Migration(migrations.Migration):
    dependencies = [
        ("factories", "0002_renames"),
        ("runner", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Backfill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.CharField(max_length=64)),
                ("dataset_key", models.CharField(max_length=300)),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("total", models.BigIntegerField()),
                ("already_ended", factories.database.JsonTextField(default=dict)),
                ("requested_by", models.CharField(max_length=150)),
                ("requested_at", models.DateTimeField(default=factories.clock.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="EventKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=factories.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="OneTimePipeline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.CharField(max_length=64)),
                ("pipeline_key", models.CharField(max_length=300)),
                ("revision_id", models.BigIntegerField()),
                ("created_at", models.DateTimeField(default=factories.clock.now)),
                ("status", models.CharField(blank=True, max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name="TriggerRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("status", models.CharField(default="InProgress", max_length=16)),
                ("started_at", models.DateTimeField(default=factories.clock.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("environment", models.CharField(max_length=64)),
                ("trigger_key", models.CharField(max_length=300)),
                ("trigger_name", models.CharField(max_length=260)),
                ("type_name", models.CharField(max_length=128)),
                ("occasion", models.CharField(max_length=64)),
                ("number", models.PositiveIntegerField(default=1)),
                ("scheduled_at", models.DateTimeField(null=True)),
                ("window_start", models.DateTimeField(null=True)),
                ("window_end", models.DateTimeField(null=True)),
                ("body", factories.database.JsonTextField(null=True)),
                ("sealed_body", models.TextField(blank=True, default="")),
                ("message", factories.database.MessageField(blank=True)),
                ("retries", models.PositiveIntegerField(default=0)),
                ("retry_at", models.DateTimeField(null=True)),
                ("is_counted", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="TriggerState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.CharField(max_length=64)),
                ("trigger_key", models.CharField(max_length=300)),
                ("started_at", models.DateTimeField(null=True)),
                ("basis", factories.database.JsonTextField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("trouble", factories.database.MessageField(blank=True)),
                ("blocked_window", models.DateTimeField(null=True)),
                ("blocked_since", models.DateTimeField(null=True)),
                ("watches", models.BooleanField(default=True)),
                ("look", models.UUIDField(null=True)),
                ("looked_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("signature", models.CharField(max_length=128)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="pipelinerun",
            name="runs_by_status",
        ),
        migrations.AddField(
            model_name="activityrun",
            name="mocked_by",
            field=models.CharField(blank=True, max_length=256),
        ),
        migrations.AddField(
            model_name="activityrun",
            name="losses",
            field=factories.database.JsonTextField(null=True),
        ),
        migrations.AddField(
            model_name="activityrun",
            name="queued_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="breakpoints",
            field=factories.database.JsonTextField(null=True),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="is_counted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="rows_copied",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="slicecheck",
            name="is_counted",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="activityrun",
            name="phase",
            field=models.CharField(
                choices=[
                    ("paused", "Paused"),
                    ("waiting", "Waiting"),
                    ("queued", "Queued"),
                    ("claimed", "Claimed"),
                    ("looping", "Looping"),
                    ("calling", "Calling"),
                    ("held", "Held"),
                    ("done", "Done"),
                ],
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="pipelinerun",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("Manual", "Manual"),
                    ("Debug", "Debug"),
                    ("Slice", "Slice"),
                    ("Trigger", "Trigger"),
                    ("OneTime", "One Time"),
                    ("Check", "Check"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="activityrun",
            index=models.Index(
                fields=["run", "status", "was_retried", "position", "scope"],
                name="attempts_by_status",
            ),
        ),
        migrations.AddIndex(
            model_name="slicecheck",
            index=models.Index(
                condition=models.Q(("is_counted", False)),
                fields=["environment", "due_at"],
                name="uncounted_checks",
            ),
        ),
        migrations.AddIndex(
            model_name="slicerange",
            index=models.Index(fields=["factory", "environment", "mark"], name="ranges_by_mark"),
        ),
        migrations.AddField(
            model_name="backfill",
            name="factory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
            ),
        ),
        migrations.AddField(
            model_name="eventkey",
            name="factory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
            ),
        ),
        migrations.AddField(
            model_name="onetimepipeline",
            name="factory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
            ),
        ),
        migrations.AddField(
            model_name="triggerrun",
            name="factory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="trigger_runs",
                to="factories.factory",
            ),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="trigger_run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="runs",
                to="runner.triggerrun",
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "status", "-started_at"], name="runs_by_status"
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "pipeline_name", "-started_at"],
                name="runs_by_pipeline",
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "purpose", "-started_at"], name="runs_by_purpose"
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "invoked_by", "-started_at"],
                name="runs_by_invoker",
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "parent", "-started_at"], name="runs_by_parent"
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                condition=models.Q(("is_counted", False)),
                fields=["environment", "ended_at"],
                name="uncounted_runs",
            ),
        ),
        migrations.AddField(
            model_name="triggerstate",
            name="factory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
            ),
        ),
        migrations.AddField(
            model_name="watchedfile",
            name="state",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="files",
                to="runner.triggerstate",
            ),
        ),
        migrations.AddConstraint(
            model_name="onetimepipeline",
            constraint=models.UniqueConstraint(
                fields=("factory", "environment", "pipeline_key"), name="one_time_only"
            ),
        ),
        migrations.AddIndex(
            model_name="triggerrun",
            index=models.Index(
                fields=["factory", "environment", "-started_at"], name="fired_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="triggerrun",
            index=models.Index(
                fields=["factory", "environment", "trigger_key", "-started_at"],
                name="fired_by_trigger",
            ),
        ),
        migrations.AddIndex(
            model_name="triggerrun",
            index=models.Index(
                fields=["factory", "environment", "status", "-started_at"], name="fired_by_status"
            ),
        ),
        migrations.AddIndex(
            model_name="triggerrun",
            index=models.Index(
                condition=models.Q(("is_counted", False)),
                fields=["environment", "ended_at"],
                name="uncounted_firings",
            ),
        ),
        migrations.AddConstraint(
            model_name="triggerrun",
            constraint=models.UniqueConstraint(
                fields=("factory", "environment", "trigger_key", "occasion", "number"),
                name="one_run_for_an_occasion",
            ),
        ),
        migrations.AddConstraint(
            model_name="triggerstate",
            constraint=models.UniqueConstraint(
                fields=("factory", "environment", "trigger_key"), name="one_trigger_state"
            ),
        ),
    ]
