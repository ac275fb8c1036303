"""T-SQL on DuckDB, for the SQL stand-in. It gives SQL Server's answer, or refuses by name.

    tokens, parser, reader, *grammar       text -> statements, with sqlglot's trees for queries
    compiler, queries, froms, expressions  trees -> typed DuckDB SQL, from an allow-list of syntax
    casts, operators, functions/           SQL Server's rules for values
    script, session, calls, steps          run the statements
    ddl, dml, merging                      make their changes
    transactions, catching                 what a fault leaves behind, and what CATCH takes
    frames, procedures, rehearsal          variables, and what a call needs before it starts
    modules, inlining                      views, functions and types, which are kept as text
    objects, system_views, asking          what SQL can learn about the database and the session
    types, schema, catalog, writes         tables and their rules; a plain copy needs only these

sqlglot only parses. Its generator is not used, as it does not know the type of each value.
"""
