"""Which fixture stands in for a table in a page."""

from runner.stores.local.records import Imitation
from runner.stores.records import Collection


class _Pages(Imitation):
    def name(self, collection: Collection) -> str:
        index = collection.dataset.get("index").value or 0
        return f"{collection.name.strip('/') or 'index'}@{index}"


IMITATION = _Pages()
