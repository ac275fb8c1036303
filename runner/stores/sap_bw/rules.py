"""Which fixture stands in for a query. MDX is not run here, so each query has its own."""

import hashlib
import re

from runner.stores.documents.keys import query_of
from runner.stores.local.records import Imitation
from runner.stores.records import Collection


def mdx_of(collection: Collection) -> str:
    if not (query := query_of(collection.side)):
        raise collection.side.error("SAP BW is read by a 'query' in MDX, in a copy's source.")
    return query


class _Cubes(Imitation):
    def name(self, collection: Collection) -> str:
        query = " ".join(mdx_of(collection).split())
        cube = re.search(r"(?i)\bfrom\s+(?:\[([^\]]+)\]|([\w$/]+))", query)
        name = (cube[1] or cube[2]) if cube else "query"
        return f"{name}@{hashlib.sha256(query.encode()).hexdigest()[:12]}"


IMITATION = _Cubes()
