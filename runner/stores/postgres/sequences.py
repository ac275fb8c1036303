"""Moving a column's sequence past the values that a load supplies, which COPY does not do."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from runner.rows.columns import Rows
from runner.stores.postgres.session import Session

# An identity column owns its sequence. Any other names one in its default.
_SEQUENCES = r"""
    SELECT attname, seqrelid::regclass::text, seqincrement, seqmin, seqmax,
        has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE')
    FROM pg_attribute
    LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    JOIN pg_sequence ON seqrelid = CASE
        WHEN attidentity <> '' THEN pg_get_serial_sequence(%(table)s, attname)
        ELSE replace(substring(
            pg_get_expr(adbin, adrelid) FROM '^nextval\(''((?:[^'']|'''')*)''::regclass\)$'
        ), '''''', '''')
    END::regclass
    WHERE attrelid = %(table)s::regclass AND NOT attisdropped AND NOT seqcycle
    ORDER BY seqrelid
"""
_TAKE_TURNS = "SELECT pg_advisory_xact_lock(hashtext('Headrace'), %s::regclass::oid::int)"


@dataclass
class _Sequence:
    column: str
    name: str
    """Quoted."""
    step: int
    least: int
    most: int
    may_move: bool
    furthest: int | None = None

    def note(self, values: pa.Array) -> None:
        """A value that the sequence could never give, such as -1 for 'unknown', is no matter."""
        within = pc.and_(pc.greater_equal(values, self.least), pc.less_equal(values, self.most))
        bounds = pc.min_max(values.filter(within)).as_py().values()
        found = [int(each) for each in (*bounds, self.furthest) if each is not None]
        self.furthest = (max if self.step > 0 else min)(found, default=None)


class Sequences:
    """`table` is quoted."""

    def __init__(self, session: Session, table: str) -> None:
        self._session = session
        with session.doing(f"reading the sequences of {table}") as connection:
            found = connection.execute(_SEQUENCES, {"table": table})
            self._sequences = [_Sequence(*row) for row in found]

    def watching(self, rows: Rows) -> Rows:
        names = [column.name for column in rows.columns]

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in rows.batches:
                for each in self._sequences:
                    values = (
                        batch.column(names.index(each.column)) if each.column in names else None
                    )
                    if values is not None and pa.types.is_integer(values.type):
                        each.note(values)
                yield batch

        return Rows(rows.columns, batches())

    def move_on(self) -> None:
        """Call it last: a rollback does not undo it."""
        for each in self._sequences:
            if each.furthest is None:
                continue
            if each.may_move:
                self._move(each, each.furthest)
            else:
                self._session.context.warn(
                    f"Linked service '{self._session.context.name}': the values of "
                    f"'{each.column}' reach {each.furthest}, and its sequence may give them again. "
                    f"To have it moved on, grant this user SELECT and UPDATE on {each.name}."
                )

    def _move(self, sequence: _Sequence, furthest: int) -> None:
        with self._session.doing(f"moving the sequence {sequence.name} on") as connection:
            # Otherwise another load could move it further between the look and the change.
            connection.execute(_TAKE_TURNS, [sequence.name])
            [(last, is_used)] = connection.execute(
                f"SELECT last_value, is_called FROM {sequence.name}"
            )
            # By whole steps, so that a sequence of odd numbers stays one.
            steps = (furthest - last) // sequence.step
            if steps > 0 or (steps == 0 and not is_used):
                value = last + steps * sequence.step
                connection.execute("SELECT setval(%s, %s)", [sequence.name, value])
