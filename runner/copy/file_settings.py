"""The Copy activity's keys that choose, name and move files."""

from collections.abc import Iterator

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import (
    Field,
    Settings,
    flag,
    integer,
    no_effect,
    refused,
    section,
    sections,
    text,
)
from factories.definitions.node import Node
from factories.expressions.binding import is_dynamic


def _path(name: str, help: str) -> Field[str]:
    return unless_blank(text(name, help).default(""))


class FileChoice(Settings):
    wildcard_folder = _path("wildcardFolderPath", "Replaces the dataset's folder.")
    wildcard_name = _path(
        "wildcardFileName", "* is any text, ? is one character or none, and ^ escapes."
    )
    file_filter = _path("fileFilter", "The older 'wildcardFileName'.")
    prefix = _path("prefix", "The start of the paths to take, below the container.")
    file_list = _path("fileListPath", "A text file of paths, each below the dataset's folder.")
    list_after = _path("listAfter", "Only the files and folders whose own names sort after this.")
    list_before = _path("listBefore", "Only those that sort before this, or are this.")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if found:
            return
        names = (FileChoice.wildcard_name, FileChoice.file_filter)
        ways = ((FileChoice.prefix,), (FileChoice.file_list,), (FileChoice.wildcard_folder, *names))
        stated = [keys[0] for way in ways if (keys := [key for key in way if self._narrows(key)])]
        if all(map(self._narrows, names)):
            stated = list(names)
        if len(stated) > 1:
            yield (
                stated[1]
                .find(self.node)
                .error(
                    f"'{stated[0].name}' and '{stated[1].name}' each choose the files. Keep one."
                )
            )

    def _narrows(self, key: Field[str]) -> bool:
        """An expression may give nothing, and is judged when it has been evaluated."""
        takes_all = key.read(self.node) == "*" and key is not FileChoice.wildcard_folder
        return bool(key.read(self.node)) and not (takes_all or is_dynamic(key.find(self.node), 2))


class FileUse(Settings):
    has_partitions = unless_blank(
        flag("enablePartitionDiscovery", "Folders named key=value become columns.").default(False)
    )
    partition_root = _path("partitionRootPath", "The folder above those, with its container.")
    deletes_files = unless_blank(
        flag("deleteFilesAfterCompletion", "Delete each file once its bytes are copied.").default(
            False
        )
    )


class ServerReading(Settings):
    is_binary = unless_blank(
        flag("useBinaryTransfer", "For FTP. If false, ASCII mode.").default(True)
    )
    chunking = no_effect("disableChunking", "A file is never split among connections.")
    distcp = no_effect("distcpSettings", "The files are read through WebHDFS.")


class ServerWriting(Settings):
    renames = unless_blank(
        flag("useTempFileRename", "For SFTP. If false, a reader may see part of a file.").default(
            True
        )
    )
    timeout = no_effect("operationTimeout", "A server may be silent for one minute.")
    expiry = refused("expiryDateTime", "Files are kept until they are deleted.")


class _ArchiveSettings(Settings):
    has_folder = (
        flag("preserveZipFileNameAsFolder", "Unpack into a folder with the archive's name.")
        .also("preserveCompressionFileNameAsFolder")
        .default(True)
    )


def _as_text(node: Node) -> str:
    """An expression may give a number or a Boolean, which is spelled as ADF spells it."""
    return str(node.value) if isinstance(node.value, bool | int | float) else node.text()


class NamedValue(Settings):
    name = text("name", "Its name.")
    value = Field(
        "value", "Text, or one of ADF's words that start with $$.", "text", _as_text
    ).optional()

    @property
    def repeats(self) -> str | None:
        """The column that `$$COLUMN:name` names."""
        word, colon, name = (self.value or "").partition(":")
        return name if word + colon == "$$COLUMN:" else None

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and not self.name.strip():
            yield self.node.get("name").error("'name' cannot be empty.")


class SkipErrorFile(Settings):
    missing = flag(
        "fileMissing", "A file that goes while the copy runs. If stated, also one in a file list."
    ).optional()
    forbidden = flag("fileForbidden", "A file that may not be read.").default(False)
    inconsistent = flag("dataInconsistency", "One that 'validateDataConsistency' faults.").default(
        False
    )
    invalid_name = flag("invalidFileName", "One whose name the sink cannot have.").default(False)


def _preserves(node: Node) -> bool:
    for item in node.items():
        if item.text().casefold() != "attributes":
            raise Unsupported(item.place, f"'preserve' for '{item.text()}'", "It keeps Attributes.")
    return bool(node.items())


ADDITIONAL_COLUMNS = or_json_text(
    sections("additionalColumns", "Each is text, $$FILEPATH or $$COLUMN:name.", NamedValue)
)
ARCHIVE = section("compressionProperties", "How to unpack an archive.", _ArchiveSettings)
CONNECTIONS = unless_blank(
    integer("maxConcurrentConnections", "The most files at a time, for bytes.").optional()
)
METADATA = or_json_text(
    sections("metadata", "For each blob. $$LASTMODIFIED is its source's time.", NamedValue)
)
NAME_PREFIX = _path("fileNamePrefix", "With 'maxRowsPerFile', what stands before each number.")
PARALLEL_COPIES = unless_blank(
    integer("parallelCopies", "The most files at a time, for bytes. 16 if left out.").optional()
)
PRESERVE = or_json_text(
    Field("preserve", '["Attributes"] keeps metadata and content type.', "list", _preserves)
).default(False)
ROWS_PER_FILE = unless_blank(
    integer("maxRowsPerFile", "Write numbered files of this many rows.", least=1).optional()
)
SKIP_FILES = section("skipErrorFile", "Faults that skip a file, for bytes.", SkipErrorFile)
