"""What each kind of cluster is sent."""

import signal
from dataclasses import replace

import pytest
from django.test import override_settings

from runner.errors import Failure
from runner.outbound.identity import DATABRICKS, check_recipient
from runner.outbound.permissions import Permissions
from runner.outbound.urls import Url
from tests.support.documents import lake, pipeline, service, sliced, write_factory
from tests.support.world import eventually


@pytest.mark.parametrize(
    ("result", "output"),
    [('{"rows": 9007199254740993}', {"rows": 9007199254740993}), ("007", "007"), ("{x", "{x")],
)
def test_a_notebook_gets_text_and_gives_its_result(live, databricks, result, output):
    libraries = [{"pypi": {"package": "a"}}]
    run = databricks.start(live, baseParameters={"n": "@add(1, 2)", "l": [1]}, libraries=libraries)
    assert databricks.jobs[0]["sent"]["tasks"] == [
        {
            "task_key": "activity",
            "notebook_task": {
                "notebook_path": "/Shared/load",
                "base_parameters": {"n": "3", "l": "[1]"},
            },
            "existing_cluster_id": "0101-abc",
            "libraries": libraries,
        }
    ]
    databricks.jobs[0]["ending"], databricks.result = "succeeded", {"result": result}
    live.settle(seconds=5)
    assert run.attempts.get().output["runOutput"] == output


def test_a_result_that_was_cut_is_not_passed_on(live, databricks):
    run = databricks.start(live)
    databricks.jobs[0]["ending"], databricks.result = (
        "succeeded",
        {"result": "[1", "truncated": True},
    )
    live.settle(seconds=5)
    assert "cut its result" in run.attempts.get().error["message"]


@pytest.mark.parametrize(
    ("stated", "cluster"),
    [
        (
            {
                "newClusterNumOfWorker": "2:8",
                "instancePoolId": "p",
                "newClusterInitScripts": ["/Volumes/a"],
            },
            {
                "autoscale": {"min_workers": 2, "max_workers": 8},
                "instance_pool_id": "p",
                "init_scripts": [{"volumes": {"destination": "/Volumes/a"}}],
            },
        ),
        (
            {"newClusterNumOfWorker": 0},
            {
                "num_workers": 0,
                "node_type_id": "D4",
                "spark_conf": {
                    "spark.databricks.cluster.profile": "singleNode",
                    "spark.master": "local[*]",
                },
                "custom_tags": {"ResourceClass": "SingleNode"},
            },
        ),
    ],
)
def test_a_jar_on_a_new_cluster_as_the_managed_identity(live, azure, databricks, stated, cluster):
    databricks.authorization = f"Bearer factory@{DATABRICKS}/.default"
    databricks.type_name = "DatabricksSparkJar"
    databricks.settings = {"mainClassName": "a.Main", "parameters": [1]}
    databricks.use(authentication="MSI", newClusterVersion="15", newClusterNodeType="D4", **stated)
    with override_settings(
        HEADRACE_PERMISSIONS=replace(azure.permissions, token_hosts=("127.0.0.1",))
    ):
        databricks.start(live)
    [task] = databricks.jobs[0]["sent"]["tasks"]
    assert task["spark_jar_task"] == {"main_class_name": "a.Main", "parameters": ["1"]}
    assert task["new_cluster"] == {"spark_version": "15", **cluster}


def test_the_databricks_token_goes_only_to_workspaces():
    check_recipient(Permissions(), DATABRICKS, Url.parse("https://adb-1.2.azuredatabricks.net"))
    with pytest.raises(Failure, match="is not sent"):
        check_recipient(Permissions(), DATABRICKS, Url.parse("https://azuredatabricks.net.test"))


def test_spark_gets_the_files_beside_its_program(live, spark, azurite):
    with azurite.client() as client:
        for name in ("job/jars/a.jar", "job/pyFiles/lib/b.py", "job/logs/old.txt"):
            client.get_blob_client(spark.container, name).upload_blob(b"")
    spark.start(live, arguments=["a b", 2], sparkConfig={"spark.x": 1})
    root = f"wasbs://{spark.container}@{azurite.account}.blob.core.windows.net/job"
    assert {**spark.jobs[0]["sent"], "name": ""} == {
        "name": "",
        "file": f"{root}/main.py",
        "args": ["a b", "2"],
        "conf": {"spark.x": "1"},
        "jars": [f"{root}/jars/a.jar"],
        "pyFiles": [f"{root}/pyFiles/lib/b.py"],
    }


def test_a_version_1_slice_runs_hive_with_its_own_time(live, hive):
    cluster = service(
        "Cluster",
        "HDInsight",
        **{
            **hive.services[1].document["properties"]["typeProperties"],
            "linkedServiceName": "Lake",
        },
    )
    job = {"name": "Job", "type": "HDInsightHive", "linkedServiceName": "Cluster"}
    defines = {"Hour": "$$Text.Format('{0:yyyy-MM-dd HH}&x=1', SliceStart)"}
    job |= {"outputs": [{"name": "Out"}], "typeProperties": {**hive.settings, "defines": defines}}
    period = {"start": "2024-01-01T05:00:00Z", "end": "2024-01-01T06:00:00Z"}
    live.publish(lake(), cluster, sliced("Out", "c/a"), pipeline("P", job, **period))
    live.settle()
    sent = hive.jobs[0]["sent"]
    assert sent["file"] == [
        f"wasbs://{hive.container}@lake.blob.core.windows.net/scripts/my%20load.hql"
    ]
    assert sent["define"] == ["Hour=2024-01-01 05&x=1"]
    hive.jobs[0]["ending"] = "succeeded"
    live.settle(seconds=5)
    assert live.states("Out") == ["Ready"]


def test_interrupting_run_stops_the_job(headrace, databricks):
    folder = write_factory(headrace.folder / "repo", *databricks.services, databricks.pipeline())
    running = headrace.start("run", folder, "P")
    eventually(lambda: databricks.jobs)
    running.process.send_signal(signal.SIGTERM)
    assert running.process.wait(60) == 1
    assert databricks.jobs[0]["ending"] == "killed"
