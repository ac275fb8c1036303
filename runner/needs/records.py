"""Which fixture a store of records is read from."""

from factories.definitions.node import Node
from runner.copy.datasets.records import Documents
from runner.copy.settings import Source
from runner.needs.need import Need
from runner.needs.places import StandIn
from runner.needs.unknowns import GAP
from runner.stores import sap_bw
from runner.stores.documents.declaring import imitation_of
from runner.stores.documents.keys import query_of
from runner.stores.local.records import file_name


def record_need(stand_in: StandIn, collection: str | None) -> Need:
    return Need("file", stand_in.path, file_name(collection or ""))


def read_need(data: Documents, stand_in: StandIn, source: Source | None) -> Need | None:
    """With no `source`, a slice only waits for it."""
    collection = data.collection(source.node if source else Node({}, data.dataset.node.place))
    imitation = imitation_of(data.family)
    if not (source or data.is_named) or imitation.may_be_missing(collection):
        return None
    name, gap = imitation.name(collection), GAP.search(query_of(collection.side))
    # Its fixture is named after the whole query, which only a run knows.
    if gap and data.family == sap_bw.FAMILY:
        name = f"{name.rpartition('@')[0]}@{gap[0]}"
    elif gap and not name:
        name = gap[0]
    return record_need(stand_in, name)
