"""Downloads a container's blobs with the Azure SDK, on 16 threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from azure.storage.blob import ContainerClient
from requests.adapters import HTTPAdapter

THREADS = 16

connection_string, container, folder = sys.argv[1:]
session = requests.Session()
# The default pool keeps ten connections, so the other threads would connect again and again.
session.mount("http://", HTTPAdapter(pool_maxsize=THREADS))
client = ContainerClient.from_connection_string(connection_string, container, session=session)


def download(name: str) -> None:
    Path(folder, name).write_bytes(client.download_blob(name).readall())


with ThreadPoolExecutor(THREADS) as pool:
    list(pool.map(download, client.list_blob_names()))
