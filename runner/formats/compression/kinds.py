"""The kinds of compression, and how far a file may expand."""

from dataclasses import dataclass

from runner.formats.base import BadFile

EXTENSIONS = {
    "gzip": (".gz", ".gzip"),
    "bzip2": (".bz2",),
    "deflate": (".deflate",),
    "ZipDeflate": (".zip",),
    "Tar": (".tar",),
    "TarGzip": (".tar.gz", ".tgz"),
}
"""By ADF's name for each kind. The first is the one that is written."""

ANY_RATIO_UP_TO = 256 << 20
HIGHEST_RATIO = 500


@dataclass(frozen=True)
class Compression:
    kind: str
    is_fastest: bool = False

    @property
    def is_archive(self) -> bool:
        return self.kind in ("ZipDeflate", "Tar", "TarGzip")

    @property
    def extension(self) -> str:
        return EXTENSIONS[self.kind][0]

    @property
    def level(self) -> int:
        return 1 if self.is_fastest else 9 if self.kind == "bzip2" else 6

    def without_extension(self, path: str) -> str:
        for extension in EXTENSIONS[self.kind]:
            if path.rpartition("/")[2].lower()[1:].endswith(extension):
                return path[: -len(extension)]
        return path


def bad_archive(label: str, problem: str) -> BadFile:
    return BadFile("UserErrorFailedFileOperation", f"{label}: {problem}")


def damaged(label: str, kind: str, cause: object) -> BadFile:
    return bad_archive(
        label,
        f"it is cut short, damaged, or not {kind} ({cause}). Check the file, and the dataset's "
        "compression.",
    )


def check_expansion(label: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_RATIO_UP_TO, HIGHEST_RATIO * packed):
        raise bad_archive(
            label,
            f"it expands to over {ANY_RATIO_UP_TO >> 20} MB and over {HIGHEST_RATIO} times its own "
            "size, which is the limit. If that is as it should be, unpack it first.",
        )
