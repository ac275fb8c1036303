"""Deploy a version 1 factory, wait for a slice to finish, and list that slice's runs.

python deploy_and_watch.py FOLDER FACTORY_NAME
"""

import sys

from adf_v1 import DataFactory, output_of

folder, name = sys.argv[1:]
factory = DataFactory(name)
pipeline = factory.deploy(folder)

finished = factory.finished_slice(pipeline)
print(f"The slice at {finished['start']} is {finished['state']}")
runs = factory.call(
    "GET", f"/datasets/{output_of(pipeline)}/sliceruns", startTime=finished["start"]
)
for run in runs["value"]:
    print(f"Run {run['id']}: {run['status']} {run['errorMessage'] or ''}")
sys.exit(finished["state"] != "Ready")
