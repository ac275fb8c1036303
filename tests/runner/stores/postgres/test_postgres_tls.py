import pytest
import trustme

from runner.errors import Failure
from runner.outbound.permissions import Permissions
from tests.runner.stores.support import open_store, service
from tests.support.servers.launch import HOST, running_postgres


@pytest.fixture(scope="module")
def secured(postgres):
    """`postgres` is there for its skip, where the server is not installed."""
    authority = trustme.CA()
    with running_postgres(
        pem=authority.issue_cert(HOST).private_key_and_cert_chain_pem.bytes()
    ) as server:
        yield authority, server.admin.linked_service()["properties"]["typeProperties"]


@pytest.mark.parametrize("type_name", ["PostgreSqlV2", "AmazonRedshift"])
def test_the_ca_file_adds_to_the_public_authorities(secured, type_name, tmp_path, monkeypatch):
    authority, properties = secured
    own, other = tmp_path / "own.pem", tmp_path / "other.pem"
    authority.cert_pem.write_to_path(own)
    trustme.CA().cert_pem.write_to_path(other)
    document = service(type_name, **properties | {"sslMode": "verify-full"})

    def connect(ca_file):
        open_store(document, permissions=Permissions(ca_file=ca_file)).test()

    with pytest.raises(Failure, match="certificate verify failed"):
        connect(None)
    connect(own)
    monkeypatch.setenv("SSL_CERT_FILE", str(own))
    connect(other)
