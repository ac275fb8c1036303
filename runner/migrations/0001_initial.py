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
                ("group_id", models.UUIDField(default=uuid.uuid4)),
                ("is_latest", models.BooleanField(default=True)),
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
                ("type_name", models.CharField(max_length=128)),
                ("was_retried", models.BooleanField(default=False)),
                ("input", factories.database.JsonTextField(null=True)),
                ("sealed_input", models.TextField(blank=True)),
                ("output", factories.database.JsonTextField(null=True)),
                ("error", factories.database.JsonTextField(null=True)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("paused", "Paused"),
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("claimed", "Claimed"),
                            ("done", "Done"),
                        ],
                        max_length=8,
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("lease", models.UUIDField(null=True)),
                ("worker", models.CharField(blank=True, max_length=128)),
                ("stop_as", models.CharField(blank=True, max_length=16)),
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
                ("linked_service", models.CharField(max_length=260)),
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
        migrations.AddConstraint(
            model_name="activityrun",
            constraint=models.UniqueConstraint(
                fields=("run", "scope", "name", "attempt"), name="one_attempt"
            ),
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
