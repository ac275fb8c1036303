"""The guards' decisions. Nothing here connects, looks a name up, or makes a credential."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.errors import Failure
from runner.outbound.guard import check_addresses, check_stays_local
from runner.outbound.identity import check_recipient, managed_identity
from runner.outbound.messages import Reply
from runner.outbound.permissions import Permissions, ServicePrincipal
from runner.outbound.urls import Url


@pytest.mark.parametrize("address", ["169.254.1.2", "::ffff:169.254.1.2", "fe80::1%eth0"])
def test_one_link_local_address_refuses_the_host(address):
    check_addresses("a.test", ["10.0.0.1", "127.0.0.1"])
    with pytest.raises(Failure, match="link-local"):
        check_addresses("a.test", ["10.0.0.1", address])


@pytest.mark.parametrize("host", ["localhost.a.test", "127.0.0.1.a.test", "10.0.0.1", "0.0.0.0"])
def test_local_mode_takes_only_what_is_plainly_loopback(host):
    for own in ("localhost", "api.localhost", "127.0.0.2", "::1"):
        check_stays_local(own)
    with pytest.raises(Failure, match=host):
        check_stays_local(host)


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        (" HTTPS://A.test:443?x=1#part\n", "https://a.test/?x=1"),
        ("http://[::1]:81/a b/é?q=50%&sig=a%2fb", "http://[::1]:81/a%20b/%C3%A9?q=50%25&sig=a%2fb"),
        ("https://bücher.test", "https://xn--bcher-kva.test/"),
    ],
)
def test_a_url_is_sent_in_ascii_with_its_escapes_kept(text, whole):
    assert Url.parse(text).whole == whole


@pytest.mark.parametrize(
    "text",
    [
        "a.test/hidden",
        "ftp://a.test/hidden",
        "https://me:hidden@a.test/",
        "https://a.test\\.hidden.test/",
        "https://a.test:99999/hidden",
        "https://a..test/hidden",
        "https://a.test/hidden\r\nX: 1",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(text):
    with pytest.raises(ValueError, match=r"^The URL") as error:
        Url.parse(text)
    assert "hidden" not in str(error.value)


@given(st.text(st.characters(exclude_categories=("Cc", "Cs"))))
def test_what_follows_the_host_cannot_change_it_and_reads_the_same_again(rest):
    url = Url.parse(f"https://a.test/{rest}")
    assert url.origin == "https://a.test"
    assert Url.parse(url.whole) == url


@pytest.mark.parametrize(
    ("value", "seconds"), [("7", 7), ("Tue, 02 Jan 2024 00:01:00 GMT", 60), ("soon", None)]
)
def test_retry_after_is_seconds_or_a_time_on_the_servers_clock(value, seconds):
    headers = {"retry-after": value, "Date": "Tue, 02 Jan 2024 00:00:00 GMT"}
    asked = Reply(Url.parse("https://a.test"), 202, "", headers, b"").retry_after()
    assert asked == (seconds and timedelta(seconds=seconds))


def test_the_machines_identity_needs_its_switch_and_yields_to_a_principal():
    with pytest.raises(Failure, match="HEADRACE_ALLOW_MACHINE_IDENTITY"):
        managed_identity(Permissions(custom_activity=True))
    assert managed_identity(Permissions(machine_identity=True)) is None
    principal = ServicePrincipal("tenant", "client", "secret")
    assert managed_identity(Permissions(machine_identity=True, principal=principal)) is principal


LISTED = Permissions(token_hosts=("api.corp.test", "*.apps.test"))


@pytest.mark.parametrize(
    ("resource", "url"),
    [
        ("https://vault.azure.net", "https://mine.vault.azure.net/secrets/a"),
        ("https://management.azure.com/", "https://management.azure.com/a"),
        ("https://management.core.windows.net/", "https://management.azure.com/a"),
        ("https://storage.azure.com", "https://lake.dfs.core.windows.net/a"),
        ("api://anything", "https://api.corp.test"),
        ("https://vault.azure.net", "https://one.apps.test"),
    ],
)
def test_the_factorys_token_goes_to_its_resource_or_a_listed_host(resource, url):
    assert check_recipient(LISTED, resource, Url.parse(url)) is None


@pytest.mark.parametrize(
    ("resource", "url"),
    [
        ("https://vault.azure.net", "https://author.test"),
        ("https://vault.azure.net", "https://myvault.azure.net"),
        ("https://vault.azure.net", "https://vault.azure.net.author.test"),
        ("https://vault.azure.net", "http://mine.vault.azure.net"),
        ("https://vault.azure.net", "https://localhost"),
        ("https://author.test/ https://vault.azure.net", "https://author.test"),
        ("https://author.test@vault.azure.net", "https://author.test"),
        ("api://anything", "https://sub.api.corp.test"),
    ],
)
def test_the_factorys_token_goes_nowhere_else(resource, url):
    with pytest.raises(Failure, match="token"):
        check_recipient(LISTED, resource, Url.parse(url))
