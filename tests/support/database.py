"""A party's database, as someone who can write to its folder sees it."""

import contextlib
import sqlite3


def sql(party, statement, *values):
    connection = sqlite3.connect(party.folder / "party.db", timeout=30)
    with contextlib.closing(connection), connection:
        return connection.execute(statement, values).fetchall()
