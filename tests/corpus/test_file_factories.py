import pytest


@pytest.mark.parametrize("area", ["Budgets", "HumanResources"])
def test_changes_are_handed_over_and_their_folder_is_cleared(corpus, area):
    factory = corpus("v2/asset-integration")
    factory.scaffold(f"{area}Injection")
    temporary = f"asset-integration-accelerator-temp/{area}"
    steps = [
        "Delete/Relationship",
        "Delete/Entity",
        "Create/Entity",
        "Create/Relationship",
        "Update/Entity",
    ]
    names = {step: step.partition("/")[2] + ".csv" for step in steps}
    factory.add(
        {f"storage/assetintegration/{temporary}/{s}/{names[s]}": f"id,step\n1,{s}\n" for s in steps}
    )
    handed_over = {
        f"automatic-import/{area}/{step.partition('/')[0]}/{names[step]}": {
            "contains": f'"1","{step}"'
        }
        for step in steps
    }
    cleared = {f"{temporary}/{step}/{names[step]}": None for step in steps}
    files = {"AcceleratorOutput": handed_over, "AcceleratorStorage": cleared}
    factory.passes({"pipeline": f"{area}Injection", "expect": {"files": files}})


def test_an_arm_export_copies_by_wildcards(corpus):
    factory = corpus("v2/arm-simple-deployment")
    factory.scaffold("PL_CopyFiles")
    factory.add({"storage/storageblogdev/csv/police/stops.csv": "a,b\n"})
    files = {"LS_ADLS": {"csv/output/police/stops.csv": "a,b"}}
    factory.passes({"pipeline": "PL_CopyFiles", "expect": {"files": files}})


def test_a_gallery_template_finds_the_latest_file(corpus):
    factory = corpus("v2/arm-gallery/Identify file with latest epoch as prefix.json")
    name, folder = "FindLatestFileInAFolder", "test-sample/latest-file-folder"
    factory.scaffold(name)
    factory.add({f"storage/BlobStorage/{folder}/{epoch}-a.csv": "x" for epoch in (170, 190, 180)})
    factory.add({"storage/BlobStorage/code-samples/latest-file/dummy-file.json": '{"a": 1}'})
    written = {f"{folder}/latest-file.json": {"json": {"latestFileName": "190-a.csv"}}}
    factory.passes({"pipeline": name, "expect": {"files": {"BlobStorage": written}}})


def test_a_gallery_template_copies_from_rest_with_a_token(corpus):
    factory = corpus("v2/arm-gallery/Copy from REST or HTTP using OAuth.json")
    name = "Copy from REST connector into ADLS Gen2"
    factory.scaffold(name)
    factory.fill({"mocks.yaml": "- {url: '*/oauth2/token', output: {access_token: abc}}"})
    factory.add({"http/sourceconnection/index.json": '[{"id": 1}, {"id": 2}]'})
    factory.passes(
        {
            "pipeline": name,
            "parameters": {"SinkContainer": "raw", "SinkDirectory": "items"},
            "expect": {
                "activities": {"CopyData": {"output": {"rowsCopied": 2, "filesWritten": 1}}}
            },
        }
    )
