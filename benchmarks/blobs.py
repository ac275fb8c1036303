"""Many small blobs from Azurite into a folder, against a loop over the Azure SDK."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks import factory, orders
from benchmarks.race import Entrant, Track, Verdict
from tests.support.servers import launch

BLOB_BYTES = 2048
MOST_TIMES_SDK = 1.5


def run(track: Track, count: int, rounds: int) -> None:
    blobs = {f"{n:05}.bin": random.Random(n).randbytes(BLOB_BYTES) for n in range(count)}

    def is_right() -> bool:
        return {path.name: path.read_bytes() for path in track.output.iterdir()} == blobs

    with launch.running_azurite() as azurite:
        name = azurite.new_container()
        with azurite.client() as client, ThreadPoolExecutor(8) as pool:
            list(pool.map(client.get_container_client(name).upload_blob, blobs, blobs.values()))
        headrace = factory.copy_command(
            track.scratch / "factory",
            factory.container(azurite.linked_service(), name),
            factory.on_disk("Binary", track.output),
        )
        script = str(orders.PEERS / "download_with_sdk.py")
        loop = [sys.executable, script, azurite.connection_string, name, str(track.output)]
        entrants = [Entrant("Headrace", headrace, is_right), Entrant("SDK loop", loop, is_right)]
        ours, theirs = track.race(f"Azurite -> folder, {count:,} blobs", entrants, rounds)
    label = "Azurite -> folder: times the SDK loop's time"
    track.verdicts.append(Verdict(label, ours.wall / theirs.wall, MOST_TIMES_SDK))
