"""The keys that say how a dataset's files are compressed."""

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.errors import Unsupported
from factories.definitions.fields import Field, Settings, choice, section
from factories.definitions.node import Node
from runner.formats.compression.kinds import EXTENSIONS, Compression

_KINDS = (*EXTENSIONS, "none")


def _kind(name: str) -> Field[str]:
    def convert(node: Node) -> str:
        if node.text().casefold() in ("snappy", "lz4", "lzo"):
            advice = "ADF's Copy does not have it either."
            raise Unsupported(node.place, f"the compression '{node.text()}'", advice)
        return node.choice(_KINDS)

    help = "The dataset decides, not the file's extension."
    return unless_blank(Field(name, help, "choice", convert, choices=_KINDS).default("none"))


def _level(name: str) -> Field[str]:
    return unless_blank(choice(name, "For writing.", "Optimal", "Fastest").default("Optimal"))


def _compression(kind: str, level: str) -> Compression | None:
    return None if kind == "none" else Compression(kind, level == "Fastest")


class _CompressionSettings(Settings):
    kind = _kind("type")
    level = _level("level")


class Compressible(Settings):
    """For a dataset type whose whole files may be compressed. `resolve` passes it on to Files."""

    compression = section("compression", "How the files are packed.", _CompressionSettings)

    @property
    def packing(self) -> Compression | None:
        return _compression(self.compression.kind, self.compression.level)


class CompressibleText(Compressible):
    """DelimitedText has flat keys for it."""

    compression_codec = _kind("compressionCodec")
    compression_level = _level("compressionLevel")

    @property
    def packing(self) -> Compression | None:
        return _compression(self.compression_codec, self.compression_level) or super().packing
