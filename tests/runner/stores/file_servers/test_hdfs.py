import pytest

from runner.errors import Failure
from tests.runner.stores.support import get, open_store, service
from tests.support.web import reply
from tests.support.webhdfs import MockHdfs


def test_hdfs_acts_as_the_user_and_names_kerberos(web):
    cluster = MockHdfs(web)
    with open_store(service("Hdfs", url=cluster.server.url, userName="a&b")) as store:
        store.test()
        assert cluster.server.calls == ["GET /webhdfs/v1/?op=GETFILESTATUS&user.name=a%26b"]
        cluster.server.otherwise = reply(401, WWW_Authenticate="Negotiate")
        with pytest.raises(Failure, match="Kerberos"):
            store.test()


def test_hdfs_does_not_read_a_name_that_an_old_data_node_would_take_for_another(web):
    cluster = MockHdfs(web)
    cluster.put("a%20b", b"wanted")
    with open_store(service("Hdfs", url=cluster.url)) as store:
        assert get(store, "a%20b") == b"wanted"
        cluster.put("a b", b"other")
        with pytest.raises(Failure, match="'a b' in its place"):
            get(store, "a%20b")
