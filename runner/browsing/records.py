"""Looking at a store of records."""

from contextlib import closing
from dataclasses import replace

from factories.definitions.errors import Place
from factories.definitions.node import Node
from runner.browsing.samples import MOST_ROWS, Sample, of_documents
from runner.formats.kinds import JsonFormat
from runner.stores.records import Collection, RecordStore


def collection_sample(store: RecordStore, name: str) -> Sample:
    nothing = Node({}, Place(f"The collection '{name}'"))
    with closing(store.read(Collection(name, nothing, nothing), exact=True)) as pages:
        documents = (each for page in pages for each in page.documents)
        return replace(of_documents(documents, JsonFormat(), MOST_ROWS), documents=None)
