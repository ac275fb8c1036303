"""The proxy for a storage host is looked up once, and never lent to another host."""

import pytest
from azure.storage.blob import ExponentialRetry

from runner.cancel import CancelToken
from runner.stores.azure_calls import AzureCalls
from runner.stores.base import StoreContext
from tests.support.web import reply


@pytest.fixture
def proxy(web, monkeypatch):
    proxy = web.serve()
    proxy.otherwise = reply(200, "by proxy")
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "near.test")
    return proxy


def session():
    calls = AzureCalls("http://127.0.0.1", StoreContext("Subject", CancelToken()))
    return calls.guarded_options(ExponentialRetry)["session"]


def test_each_host_keeps_its_own_way(web, proxy):
    near, far = (
        web.serve(host).on("/a", reply(200, "direct")) for host in ("near.test", "far.test")
    )
    with session() as one:
        assert [one.get(url).text for url in (near, far) * 2] == ["direct", "by proxy"] * 2
    assert proxy.calls == [f"GET {far}"] * 2


def test_a_changed_proxy_counts_from_the_next_store_on(web, proxy, monkeypatch):
    url = web.serve("far.test").on("/a", reply(200, "direct"))
    with session() as first, session() as second:
        assert first.get(url).text == "by proxy"
        monkeypatch.setenv("no_proxy", "far.test")
        assert (first.get(url + "?b").text, second.get(url).text) == ("by proxy", "direct")


def test_a_requests_own_settings_are_not_lent_to_the_next(web, proxy):
    url = web.serve("far.test").on("/a", reply(200, "direct"))
    with session() as one:
        assert one.get(url, proxies={"no_proxy": "far.test", "http": ""}).text == "direct"
        assert one.get(url).text == "by proxy"
