"""Does one thing to a queue in an SQLite file. Its argument comes as JSON, and its answer leaves as JSON."""

import json
import sqlite3
import sys
from typing import Any


def act(db: sqlite3.Connection, table: str, verb: str, argument: Any) -> Any:
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} (id INTEGER PRIMARY KEY, name TEXT UNIQUE)")
    if verb == "insert":
        try:
            db.executemany(f"INSERT INTO {table} (name) VALUES (?)", [(item,) for item in argument])
        except sqlite3.IntegrityError as conflict:
            return str(conflict)  # as in Salt, the items before it stay
        return None
    items = argument
    if verb != "delete":
        items = [row[0] for row in db.execute(f"SELECT name FROM {table} ORDER BY id LIMIT ?", (argument,))]
    if verb != "list":
        db.executemany(f"DELETE FROM {table} WHERE name = ?", [(item,) for item in items])
    return items


def main(path: str, queue: str, verb: str) -> None:
    argument = json.loads(sys.stdin.buffer.read())
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.execute("BEGIN IMMEDIATE")
    answer = act(db, f'"{queue}"', verb, argument)
    db.execute("COMMIT")
    json.dump(answer, sys.stdout)


main(*sys.argv[1:])
