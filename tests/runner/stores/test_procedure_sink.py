import secrets

from tests.runner.copy.harness import Bench, csv, table
from tests.runner.stores.support import open_store, texts


def test_a_procedure_is_the_sink_on_a_server(tmp_path, sql_server):
    folder = Bench(tmp_path)
    folder.services.append({**sql_server, "name": "Database"})
    name = f"t{secrets.token_hex(4)}"
    folder.put("a.csv", "id,name\n1,a\nx,b\n3,Ж\n")
    sink = {
        "sqlWriterStoredProcedureName": f"[dbo].[p{name}]",
        "sqlWriterTableType": f"[dbo].[r{name}]",
        "storedProcedureParameters": {"tag": {"value": "it's"}, "none": {"value": None}},
    }
    with open_store(sql_server) as store:
        store.execute(f"CREATE TABLE {name} (id int, name varchar(9))")
        store.execute(f"CREATE TYPE r{name} AS TABLE (id int, name varchar(4))")
        store.execute(
            f"CREATE PROCEDURE p{name} @tag varchar(4), @given r{name} READONLY, @none int AS "
            f"INSERT INTO {name} SELECT id, name + @tag FROM @given"
        )
        try:
            output = folder.copy(
                csv("a.csv"), table("given"), sink=sink, enableSkipIncompatibleRow=True
            )
            with store.query(f"SELECT * FROM {name} WHERE id = 1") as rows:
                assert texts(rows) == [("1", "ait's")]
            assert output["rowsCopied"] == store.count(store.parse_name(name))
            assert output["rowsCopied"] + output["rowsSkipped"] == 3
        finally:
            for each in (f"PROCEDURE p{name}", f"TYPE r{name}", f"TABLE {name}"):
                store.execute(f"DROP {each}")
