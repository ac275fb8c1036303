"""Deploy a paused version 1 pipeline, then start it by getting it, editing it and putting it back.

python start_paused_pipeline.py FOLDER FACTORY_NAME DAY
"""

import sys

from adf_v1 import DataFactory

folder, name, day = sys.argv[1:]
factory = DataFactory(name)
path = f"/datapipelines/{factory.deploy(folder)['name']}"

pipeline = factory.call("GET", path)
for each in factory.slices(pipeline):
    print(f"While paused, the slice at {each['start']} is {each['state']}/{each['substate']}")

pipeline["properties"] |= {
    "start": f"{day}T00:00:00Z",
    "end": f"{day}T23:59:59Z",
    "isPaused": False,
}
finished = factory.finished_slice(factory.call("PUT", path, pipeline))
print(f"The slice at {finished['start']} is {finished['state']}")
sys.exit(finished["state"] != "Ready")
