"""Web servers: HTTP for files of any format, and REST for pages of JSON."""

from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.files import FileStore
from runner.stores.records import RecordStore
from runner.stores.sign_in import ServerStoreType
from runner.stores.web.files import HttpFiles
from runner.stores.web.settings import HttpSettings, RestSettings, SiteSettings
from runner.stores.web.site import Site


def _site(settings: SiteSettings, context: StoreContext, local: LocalFolders | None) -> Site:
    if local:
        from runner.stores.local.site import LocalSite

        return LocalSite(settings.plain("url"), context, local)
    from runner.stores.web.remote import RemoteSite

    return RemoteSite(settings.target(), context)


def _http(
    settings: SiteSettings, context: StoreContext, local: LocalFolders | None = None
) -> Store:
    return HttpFiles(_site(settings, context, local))


def _rest(
    settings: SiteSettings, context: StoreContext, local: LocalFolders | None = None
) -> Store:
    from runner.stores.web.rest import RestStore

    return RestStore(_site(settings, context, local))


_EXAMPLE = {"url": "https://example.com/data/", "authenticationType": "Anonymous"}

HTTP = ServerStoreType(
    names=("HttpServer", "Http"),
    label="HTTP",
    help="Files of any format on a web server. It is read-only.",
    settings=HttpSettings,
    templates={
        1: {"type": "Http", "typeProperties": {**_EXAMPLE}},
        2: {"type": "HttpServer", "typeProperties": {**_EXAMPLE}},
    },
    interface=FileStore,
    connect=_http,
    stand_in=_http,
    evidence=Evidence.REAL_SERVER,
    tried_on="Web servers on loopback, with and without TLS.",
)

REST = ServerStoreType(
    names=("RestService",),
    label="REST",
    help="A web service that gives pages of JSON, or takes batches of it.",
    settings=RestSettings,
    templates={2: {"type": "RestService", "typeProperties": {**_EXAMPLE}}},
    interface=RecordStore,
    connect=_rest,
    stand_in=_rest,
    evidence=Evidence.REAL_SERVER,
    tried_on="Web servers on loopback, with and without TLS.",
)
