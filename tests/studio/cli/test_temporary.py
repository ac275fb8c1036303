"""What a killed process had in its temporary folder."""

import shutil
import tempfile
from pathlib import Path

from studio.cli import temporary
from tests.support.world import eventually


def test_the_next_server_removes_a_killed_ones_files_and_no_others(headrace, tmp_path):
    shared = tmp_path / "shared"
    (shared / "unrelated").mkdir(parents=True)
    headrace.variables["TMPDIR"] = str(shared)
    folders, servers = [], []
    for _ in range(2):
        servers.append(headrace.serve()[0])
        [own] = set(shared.glob("headrace-*")) - set(folders)
        (own / "spill").write_text("rows")
        folders.append(own)
    servers[0].process.kill()
    servers[0].process.wait()
    servers.append(headrace.serve()[0])
    eventually(lambda: not folders[0].exists())
    assert (folders[1] / "spill").exists()
    assert [each.stop() for each in servers[1:]] == [0, 0]
    assert [each.name for each in shared.iterdir()] == ["unrelated"]


def test_a_folder_that_the_system_clears_out_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(temporary, "SECONDS_BETWEEN_ROUNDS", 0.01)
    with temporary.own_temporary_folder():
        shutil.rmtree(tempfile.gettempdir(), ignore_errors=True)
        eventually(lambda: Path(tempfile.gettempdir(), "lock").exists())
        assert Path(tempfile.mkdtemp()).parent.parent == tmp_path
