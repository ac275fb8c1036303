"""The keys of `formatSettings` for formats other than delimited text."""

from dataclasses import replace

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.fields import Field, Settings, choice, flag, refused, text
from factories.definitions.node import Node
from runner.formats.kinds import AvroFormat, FileFormat, JsonFormat, XmlFormat

FILE_PATTERN = unless_blank(
    choice(
        "filePattern",
        "How JSON is written. It is read in whichever form it has.",
        *("setOfObjects", "arrayOfObjects"),
    ).optional()
)


def _prefixes(node: Node) -> dict[str, str]:
    return {uri: prefix.text() for uri, prefix in node.members().items()}


class XmlReading(Settings):
    detects_types = flag(
        "detectDataType", "Reads XML text as numbers and booleans, so that 007 is 7."
    ).default(False)
    namespaces = flag("namespaces", "Whether XML's namespaces are resolved.").default(True)
    prefixes = or_json_text(
        Field("namespacePrefixes", "The prefix to use for each URI.", "any", _prefixes).default({})
    )
    validation = refused("validationMode", "No schema is fetched or checked.", unless=("none",))

    def over(self, kind: FileFormat) -> FileFormat:
        if not isinstance(kind, XmlFormat):
            return kind
        return XmlFormat(
            kind.encoding, kind.null, self.detects_types, self.namespaces, self.prefixes
        )


class FormatWriting(Settings):
    file_pattern = FILE_PATTERN
    record_name = unless_blank(text("recordName", "Of Avro's record.").default("Record"))
    namespace = unless_blank(text("recordNamespace", "Of Avro's record.").optional())

    def over(self, kind: FileFormat) -> FileFormat:
        if isinstance(kind, JsonFormat) and self.file_pattern:
            return replace(kind, as_array=self.file_pattern == "arrayOfObjects")
        if isinstance(kind, AvroFormat):
            return replace(kind, record_name=self.record_name, namespace=self.namespace)
        return kind
