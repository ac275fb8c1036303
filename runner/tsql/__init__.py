"""T-SQL on DuckDB, for the SQL stand-in. It gives SQL Server's answer, or refuses by name.

    tokens, reader, *grammar       text -> statements, with sqlglot's trees for their queries
    queries, expressions           trees -> typed DuckDB SQL, from an allow-list of syntax
    casts, operators, functions/   SQL Server's rules for values
    script, session, ddl, dml      run the statements
    frames, procedures, rehearsal  variables, and calling stored procedures
    types, catalog, writes         tables and their rules; a plain copy needs only these

sqlglot only parses. Its generator is not used, as it does not know the type of each value.
"""
