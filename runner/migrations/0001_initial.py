import uuid

import django.db.models.deletion
from django.db import migrations, models

import factories.clock
import factories.database


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("factories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="PipelineRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("status", models.CharField(default="InProgress", max_length=16)),
                ("started_at", models.DateTimeField(default=factories.clock.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("environment", models.CharField(max_length=64)),
                ("pipeline_name", models.CharField(max_length=260)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("Manual", "Manual"),
                            ("Debug", "Debug"),
                            ("Slice", "Slice"),
                            ("Check", "Check"),
                        ],
                        max_length=16,
                    ),
                ),
                ("invoked_by", models.CharField(blank=True, max_length=260)),
                ("parameters", factories.database.JsonTextField(default=dict)),
                ("packed_parameters", models.TextField(default="{}")),
                ("return_value", factories.database.JsonTextField(null=True)),
                ("sealed_secrets", models.TextField(blank=True)),
                ("server_url", models.CharField(blank=True, max_length=300)),
                ("group_id", models.UUIDField(db_index=True, default=uuid.uuid4)),
                ("is_latest", models.BooleanField(default=True)),
                ("recovery", factories.database.JsonTextField(null=True)),
                ("parent_attempt_id", models.UUIDField(db_index=True, null=True)),
                ("root_id", models.UUIDField(db_index=True, null=True)),
                ("callers", factories.database.JsonTextField(default=list)),
                ("is_recursive", models.BooleanField(default=False)),
                ("is_runaway", models.BooleanField(default=False)),
                ("attempts_begun", models.PositiveIntegerField(default=0)),
                ("pending_scopes", factories.database.JsonTextField(default=list)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("only_activity", models.CharField(blank=True, max_length=260)),
                ("inline_activity", factories.database.JsonTextField(null=True)),
                ("window_start", models.DateTimeField(null=True)),
                ("window_end", models.DateTimeField(null=True)),
                ("message", factories.database.MessageField(blank=True)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="factories.factory",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="runner.pipelinerun",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.version"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ActivityRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("status", models.CharField(default="InProgress", max_length=16)),
                ("started_at", models.DateTimeField(default=factories.clock.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("scope", models.CharField(blank=True, max_length=64)),
                ("name", models.CharField(max_length=260)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("position", models.PositiveIntegerField()),
                ("type_name", models.CharField(max_length=128)),
                ("was_retried", models.BooleanField(default=False)),
                ("is_reused", models.BooleanField(default=False)),
                ("evaluated", factories.database.JsonTextField(default=dict)),
                ("sealed_evaluated", models.TextField(blank=True)),
                ("output", factories.database.JsonTextField(null=True)),
                ("sealed_output", models.TextField(blank=True)),
                ("summary", factories.database.JsonTextField(default=dict)),
                ("error", factories.database.JsonTextField(null=True)),
                ("sealed_error", models.TextField(blank=True)),
                ("packed_state", models.TextField(blank=True)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("paused", "Paused"),
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("claimed", "Claimed"),
                            ("looping", "Looping"),
                            ("calling", "Calling"),
                            ("done", "Done"),
                        ],
                        max_length=8,
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("lease", models.UUIDField(null=True)),
                ("worker", models.CharField(blank=True, max_length=128)),
                ("stop_as", models.CharField(blank=True, max_length=16)),
                ("first_claimed_at", models.DateTimeField(null=True)),
                ("callback_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("sealed_callback", models.TextField(blank=True)),
                ("times_lost", models.PositiveSmallIntegerField(default=0)),
                ("commit_intent", factories.database.JsonTextField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="runner.pipelinerun",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunVariable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("packed_value", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="variables",
                        to="runner.pipelinerun",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SliceCheck",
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
                ("is_external", models.BooleanField()),
                ("checks_made", models.PositiveIntegerField(default=0)),
                ("message", factories.database.MessageField(blank=True)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runner.pipelinerun",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="factories.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SliceRange",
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
                ("mark", models.CharField(max_length=24)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SliceRun",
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
                ("number", models.PositiveIntegerField()),
                ("dataset_name", models.CharField(max_length=260)),
                ("is_active", models.BooleanField(default=True)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slice",
                        to="runner.pipelinerun",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StagedPath",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lease", models.UUIDField()),
                ("sealed_reference", models.TextField()),
                ("path", models.TextField()),
                ("sweep_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "attempt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="staged",
                        to="runner.activityrun",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(
                fields=["factory", "environment", "-started_at"], name="runs_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(fields=["factory", "environment", "status"], name="runs_by_status"),
        ),
        migrations.AddIndex(
            model_name="pipelinerun",
            index=models.Index(fields=["status", "environment"], name="queued_runs"),
        ),
        migrations.AddIndex(
            model_name="activityrun",
            index=models.Index(fields=["run", "position"], name="attempts_in_order"),
        ),
        migrations.AddIndex(
            model_name="activityrun",
            index=models.Index(fields=["ended_at"], name="attempts_by_end"),
        ),
        migrations.AddConstraint(
            model_name="activityrun",
            constraint=models.UniqueConstraint(
                fields=("run", "scope", "name", "attempt"), name="one_attempt"
            ),
        ),
        migrations.AddConstraint(
            model_name="runvariable",
            constraint=models.UniqueConstraint(fields=("run", "name"), name="one_variable"),
        ),
        migrations.AddIndex(
            model_name="slicecheck",
            index=models.Index(
                fields=["factory", "environment", "dataset_key", "due_at"], name="due_checks"
            ),
        ),
        migrations.AddConstraint(
            model_name="slicerange",
            constraint=models.UniqueConstraint(
                fields=("factory", "environment", "dataset_key", "mark", "start"), name="one_range"
            ),
        ),
        migrations.AddIndex(
            model_name="slicerun",
            index=models.Index(
                fields=["factory", "environment", "dataset_key", "is_active"], name="active_slices"
            ),
        ),
        migrations.AddConstraint(
            model_name="slicerun",
            constraint=models.UniqueConstraint(
                fields=("factory", "environment", "dataset_key", "start", "number"),
                name="one_run_for_a_slice",
            ),
        ),
    ]
