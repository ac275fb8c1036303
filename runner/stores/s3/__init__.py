"""Amazon S3, and the stores that have its API."""

from typing import Any

from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.drivers import Driver
from runner.stores.files import FileStore
from runner.stores.remote.settings import own_name, stand_in
from runner.stores.s3.settings import (
    AmazonSettings,
    CompatibleSettings,
    GoogleSettings,
    OracleSettings,
    S3Settings,
)
from runner.stores.sign_in import ServerStoreType

_NEWEST_FIRST: tuple[AdfVersion, ...] = (2, 1)
_KEYS: JsonObject = {"accessKeyId": "my-key-id", "secretAccessKey": ""}


def _connect(settings: S3Settings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.s3.store import S3Store

    return S3Store(target, context)


def _declare(
    names: tuple[str, ...], label: str, settings: type[S3Settings], url: str = ""
) -> ServerStoreType[Any]:
    properties = ({"serviceUrl": url} if url else {}) | _KEYS
    return ServerStoreType(
        names=names,
        label=label,
        help="Files in buckets, by the S3 API.",
        settings=settings,
        templates={
            version: {"type": name, "typeProperties": properties}
            for version, name in zip(_NEWEST_FIRST, names, strict=False)
        },
        interface=FileStore,
        connect=_connect,
        stand_in=stand_in,
        stand_in_name=own_name,
        evidence=Evidence.EMULATOR,
        tried_on="moto, an emulator of Amazon S3. Never the service itself.",
        driver=Driver("botocore", "s3"),
        container_key="bucketName",
    )


S3_TYPES = [
    _declare(("AmazonS3", "AwsAccessKey"), "Amazon S3", AmazonSettings),
    _declare(
        ("AmazonS3Compatible",), "S3 compatible", CompatibleSettings, "https://s3.example.com"
    ),
    _declare(("GoogleCloudStorage",), "Google Cloud Storage", GoogleSettings),
    _declare(
        ("OracleCloudStorage",),
        "Oracle Cloud Storage",
        OracleSettings,
        "https://mynamespace.compat.objectstorage.us-ashburn-1.oraclecloud.com",
    ),
]
