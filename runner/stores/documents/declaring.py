"""How a store of records is declared. Its code loads when one is opened."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.drivers import Driver
from runner.stores.records import RecordStore
from runner.stores.sign_in import ServerStoreType, SignIn

if TYPE_CHECKING:
    from runner.stores.local.records import Imitation

_PACKAGES: dict[str, str] = {}


def record_store(
    package: str,
    store: str,
    family: str,
    *,
    names: tuple[str, ...],
    help: str,
    settings: type[SignIn],
    templates: Mapping[AdfVersion, tuple[str, JsonObject]],
    evidence: Evidence,
    tried_on: str,
    label: str = "",
    driver: Driver | None = None,
    borrows: tuple[str, ...] = (),
    also_serves: tuple[str, ...] = (),
) -> ServerStoreType[Any]:
    """`store` is a class in the package's `store` module. Its `rules` module has `IMITATION`."""
    _PACKAGES[family] = package

    def connect(stated: SignIn, context: StoreContext) -> Store:
        target = stated.target()
        made = getattr(importlib.import_module(f"{package}.store"), store)
        return cast(Store, made(target, context))

    def stand_in(stated: SignIn, context: StoreContext, local: LocalFolders) -> Store:
        from runner.stores.local.records import LocalRecords

        return LocalRecords(family, imitation_of(family), context, local)

    return ServerStoreType(
        names=names,
        label=label or family,
        help=help,
        settings=settings,
        templates={v: {"type": t, "typeProperties": p} for v, (t, p) in templates.items()},
        interface=RecordStore,
        connect=connect,
        stand_in=stand_in,
        stand_in_name=lambda stated, linked_service: linked_service,
        evidence=evidence,
        tried_on=tried_on,
        driver=driver,
        family=family,
        borrows=borrows,
        also_serves=also_serves,
    )


def imitation_of(family: str) -> "Imitation":
    return cast("Imitation", importlib.import_module(f"{_PACKAGES[family]}.rules").IMITATION)
