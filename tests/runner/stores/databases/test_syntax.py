"""A script is cut into statements by the rules of its own database."""

import pytest

from runner.stores.dbapi import syntax

BLOCK = "BEGIN\n  DELETE FROM t;\n  COMMIT;\nEND;"
ROUTINE = "CREATE DEFINER = `a`@`b` PROCEDURE p() BEGIN SELECT 1; END"


@pytest.mark.parametrize(
    ("rules", "statements"),
    [
        (syntax.STANDARD, ["SELECT 'a\\', \";\" /* ; */ x", "SELECT 'it''s;'"]),
        (syntax.MYSQL, ["SELECT 'a\\';', `;` # ;\n x", "SELECT 1--1", "/*!40101 SET a = 1 */"]),
        (syntax.MYSQL, ["BEGIN", "DELETE FROM t", ROUTINE]),
        (syntax.ORACLE, ["SELECT q'[it's;]', nq'!';!' FROM dual", BLOCK]),
        (syntax.SNOWFLAKE, ["CREATE PROCEDURE p() AS $$ a; b $$", "BEGIN TRANSACTION", BLOCK]),
        (syntax.POSTGRES, ["DO $a$ ; $$ ; $a$", "SELECT E'\\';'"]),
    ],
)
def test_only_a_semicolon_between_statements_cuts(rules, statements):
    assert rules.split("-- first;\n;" + " ;\r\n".join(statements)) == statements


def test_a_block_ends_at_a_line_of_one_slash():
    script = f"{BLOCK}\r\n/\r\nSELECT 4\n / 2 FROM dual;\n/\n"
    assert syntax.ORACLE.split(script) == [BLOCK, "SELECT 4\n / 2 FROM dual"]


@pytest.mark.parametrize(
    ("sql", "is_select"),
    [
        ("(SELECT 'into' FROM t) FOR UPDATE;", True),
        ("WITH a AS (SELECT 1) SELECT * FROM a", True),
        ("WITH a AS (DELETE FROM t RETURNING id) SELECT * FROM a", False),
        ("SELECT 1 INTO @a", False),
        ("SELECT 1; CALL p()", False),
    ],
)
def test_a_select_is_one_statement_that_names_no_change(sql, is_select):
    assert syntax.STANDARD.is_select(sql) is is_select


@pytest.mark.parametrize(
    ("statement", "delete"),
    [
        ('truncate table /* all */ sales."Order lines"', 'DELETE FROM sales."Order lines"'),
        ("TRUNCATE TABLE t REUSE STORAGE", "DELETE FROM t"),
        ("TRUNCATE TABLE t CASCADE", None),
        ("ALTER TABLE t TRUNCATE PARTITION p", None),
    ],
)
def test_only_a_plain_truncate_is_tried_as_a_delete(statement, delete):
    assert syntax.ORACLE.as_delete(statement) == (delete or statement)
