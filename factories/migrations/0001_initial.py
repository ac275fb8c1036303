import uuid

import django.db.models.deletion
from django.db import migrations, models

import factories.clock
import factories.database


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Factory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=63)),
                ("key", models.CharField(max_length=63, unique=True)),
                ("subscription", models.CharField(blank=True, max_length=64)),
                ("resource_group", models.CharField(blank=True, max_length=90)),
                ("location", models.CharField(default="local", max_length=64)),
                ("details", factories.database.JsonTextField(default=dict)),
                (
                    "adf_version",
                    models.PositiveSmallIntegerField(choices=[(2, "Version 2"), (1, "Version 1")]),
                ),
                ("culture", models.CharField(blank=True, max_length=32)),
                ("folder", models.CharField(blank=True, max_length=1024)),
                ("folder_base", factories.database.JsonTextField(default=dict)),
                ("created_at", models.DateTimeField(default=factories.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=32)),
                ("name", models.CharField(max_length=260)),
                ("masked_document", factories.database.JsonTextField()),
                ("sealed_document", models.TextField(blank=True)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField(null=True)),
                ("adf_version", models.PositiveSmallIntegerField()),
                ("revision_ids", factories.database.JsonTextField()),
                ("author", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=factories.clock.now)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="factories.factory",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="factory",
            name="published",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="factories.version",
            ),
        ),
        migrations.CreateModel(
            name="KeptSecrets",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("resource_key", models.CharField(max_length=300)),
                ("sealed_document", models.TextField()),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("factory", "resource_key"), name="kept_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="DraftChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("draft", models.CharField(max_length=160)),
                ("resource_key", models.CharField(max_length=300)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="factories.revision",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="factories.revision",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("factory", "draft", "resource_key"), name="one_change"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.CharField(max_length=64)),
                (
                    "factory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.factory"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="factories.version"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("factory", "environment"), name="one_release")
                ],
            },
        ),
    ]
