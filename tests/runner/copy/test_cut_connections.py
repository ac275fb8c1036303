"""A store's connection is cut while a copy commits."""

from dataclasses import replace

import pytest

from chaos.proxy import Cut, proxy_to
from runner.errors import OutcomeUnknown
from tests.runner.copy.harness import Bench, binary, csv, table


@pytest.fixture
def database(postgres):
    database = postgres.new_database()
    database.run("CREATE TABLE t (n int)")
    return database


@pytest.mark.parametrize("is_delivered", [True, False])
def test_postgresql_is_asked_whether_the_commit_arrived(tmp_path, database, is_delivered):
    cut = Cut(b"COMMIT\0", is_delivered)
    with proxy_to(database.port) as proxy, proxy.cutting(cut):
        bench = Bench(tmp_path, replace(database, port=proxy.port))
        bench.put("in/a.csv", "n\n1\n")
        outcome = bench.attempt(csv("in/a.csv"), table("t"))
    assert cut.is_made.is_set()
    assert (outcome.error is None, outcome.may_retry) == (is_delivered, True)
    assert outcome.output["rowsCopied"] == len(database.run("TABLE t")) == int(is_delivered)


def test_with_nobody_to_ask_the_outcome_is_unknown(tmp_path, database, postgres):
    def shut_out(event, context):
        if event == "commit":
            postgres.admin.run(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")

    with proxy_to(database.port) as proxy, proxy.cutting(Cut(b"COMMIT\0", True)):
        bench = Bench(tmp_path, replace(database, port=proxy.port))
        bench.put("in/a.csv", "n\n1\n")
        outcome = bench.attempt(csv("in/a.csv"), table("t"), on_event=shut_out)
    assert "CommitOutcomeUnknown" in outcome.error["message"]
    assert (outcome.may_retry, outcome.output["rowsCopied"]) == (False, 1)


def test_a_restart_that_fails_before_it_can_ask_is_not_retried(tmp_path, database, closed_port):
    bench = Bench(tmp_path, database)
    bench.put("in/a.csv", "n\n1\n")
    bench.copy(csv("in/a.csv"), table("t"))
    address = {"baseUrl": f"https://127.0.0.1:{closed_port}"}
    vault = {"type": "AzureKeyVault", "typeProperties": address}
    bench.services.append({"name": "Vault", "properties": vault})
    secret = {"type": "AzureKeyVaultSecret", "store": {"referenceName": "Vault"}, "secretName": "s"}
    bench.services[1]["properties"]["typeProperties"]["password"] = secret
    with pytest.raises(OutcomeUnknown, match="Asking the store failed"):
        bench.attempt(csv("in/a.csv"), table("t"), unsettled=bench.context.intents[0])


def test_a_blob_whose_commit_has_no_answer_is_listed_as_in_doubt(tmp_path, azurite):
    container, bench = azurite.new_container(), Bench(tmp_path)
    bench.put("in/a", "whole")
    location = {"type": "AzureBlobStorageLocation", "container": container}
    blobs = binary("") | {"linkedServiceName": "Blob", "typeProperties": {"location": location}}
    with proxy_to(azurite.port) as proxy, proxy.cutting(Cut(b"<BlockList>", True)):

        def refuse_new_connections(event, context):
            if event == "commit":
                proxy.shutdown()
                proxy.server_close()

        bench.services.append(replace(azurite, port=proxy.port).linked_service())
        outcome = bench.attempt(binary("in/"), blobs, on_event=refuse_new_connections)
    assert f"These files may have been written: '{container}/a'." in outcome.error["message"]
    with azurite.client() as client:
        assert client.get_blob_client(container, "a").download_blob().readall() == b"whole"
