"""How to read a file that has no dataset yet, and the dataset that says so."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from factories.definitions.errors import Place
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.browsing.samples import MOST_ROWS, Sample, sample_of
from runner.catalog import CATALOG
from runner.copy.datasets.base import Files, Table, resolve
from runner.copy.datasets.locations import (
    container_key,
)
from runner.copy.settings import Source
from runner.stores.base import Store
from runner.stores.opening import Connector

FORMATS = {
    "DelimitedText": "Delimited text",
    "Json": "JSON",
    "Parquet": "Parquet",
    "Excel": "Excel",
    "Avro": "Avro",
    "Orc": "ORC",
    "Xml": "XML",
    "Binary": "Binary",
}
DELIMITERS = {",": "Comma (,)", ";": "Semicolon (;)", "\t": "Tab", "|": "Pipe (|)"}
QUOTES = {'"': 'Double (")', "'": "Single (')", "": "None"}
_TYPED = ("Parquet", "Avro", "Orc")


@dataclass(frozen=True)
class Layout:
    format: str = "DelimitedText"
    compression: str = ""
    encoding: str = "UTF-8"
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    header: bool = True
    skip_lines: int = 0
    sheet: str = ""
    doubts: tuple[str, ...] = ()
    """What a sample left uncertain, for the person to check."""

    def corrected(self, said: Mapping[str, str]) -> "Layout":
        """With what a person has said, by the names of `as_said`."""
        skipped = said.get("skip_lines", "")
        quote = said.get("quote", self.quote)
        return replace(
            self,
            format=said["format"] if said.get("format") in FORMATS else self.format,
            compression=said.get("compression", self.compression),
            encoding=said.get("encoding") or self.encoding,
            delimiter=said.get("delimiter") or self.delimiter,
            quote=quote,
            escape="\\" if said.get("escape", self.escape) == "\\" else quote,
            header=said.get("header", "yes" if self.header else "no") == "yes",
            skip_lines=int(skipped[:6]) if skipped.isdecimal() else self.skip_lines,
            sheet=said.get("sheet", self.sheet),
        )

    def as_said(self) -> dict[str, str]:
        said = {name: str(value) for name, value in vars(self).items() if name != "doubts"}
        return said | {"header": "yes" if self.header else "no"}

    def properties(self, location: JsonObject) -> JsonObject:
        """A dataset's `type` and `typeProperties`."""
        settings: JsonObject = {"location": location}
        if self.format == "DelimitedText":
            settings |= {
                "columnDelimiter": self.delimiter,
                "quoteChar": self.quote,
                "escapeChar": self.escape,
                "firstRowAsHeader": self.header,
            }
        elif self.format == "Excel":
            settings |= {"sheetName": self.sheet} if self.sheet else {"sheetIndex": 0}
            settings["firstRowAsHeader"] = self.header
        if self.format in ("DelimitedText", "Json") and self.encoding != "UTF-8":
            settings["encodingName"] = self.encoding
        if self.compression and self.format == "DelimitedText":
            settings["compressionCodec"] = self.compression
        elif self.compression and self.format not in (*_TYPED, "Binary"):
            settings["compression"] = {"type": self.compression}
        return {"type": self.format, "typeProperties": settings}

    @property
    def format_settings(self) -> JsonObject:
        """What a source says of it, because a dataset cannot."""
        skips = self.format == "DelimitedText" and self.skip_lines
        return {"skipLineCount": self.skip_lines} if skips else {}

    def sample(
        self, location: JsonObject, store: Store, connector: Connector, most: int = MOST_ROWS
    ) -> Sample:
        source = Source(Node({"formatSettings": self.format_settings}, Place("The source")))
        return sample_of(unsaved(self.properties(location)), store, connector, source, most=most)


def unsaved(properties: JsonObject) -> Files | Table:
    """Its values are taken as they are, with no expressions."""
    return resolve(Dataset("preview", Node(properties, Place("The preview"))), CATALOG)


def location_of(type_name: str, path: str, *, is_folder: bool) -> JsonObject:
    """For an HTTP location, the path is the relative URL."""
    if type_name == "HttpServerLocation":
        return {"type": type_name, "relativeUrl": path}
    parts = [part for part in path.split("/") if part]
    location: JsonObject = {"type": type_name}
    if parts and (key := container_key(type_name)):
        location[key] = parts.pop(0)
    name = "" if is_folder or not parts else parts.pop()
    keys = {"folderPath": "/".join(parts), "fileName": name}
    return location | {key: value for key, value in keys.items() if value}
