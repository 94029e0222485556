"""Prints a trace's Parquet tables as JSON, as DuckDB reads them."""

import json
import sys
from pathlib import Path

import duckdb

database = duckdb.connect()
for entry in Path(sys.argv[1]).iterdir():
    files = entry / "*" / "*.parquet" if entry.is_dir() else entry
    database.execute(f"create view {entry.stem} as from '{files}'")

QUERIES = {
    ("calls", "calls"): """
        select process || '/' || name, region, start_ns, start_ns + duration_ns
        from calls join paths using (path) join locations using (location)""",
    ("messages", "sends"): """
        select tag, s.bytes, s.time_ns, r.time_ns
        from sends s full join receives r
        using (sender, receiver, communicator, tag, number)""",
    ("counters", "counters"): """
        select concat_ws('/', process, l.name, m.name), time_ns, value
        from counters join metrics m using (metric)
        join locations l using (location)""",
}
tables = {name for (name,) in database.sql("show tables").fetchall()}
results = {
    key: database.sql(query).fetchall() if table in tables else []
    for (key, table), query in QUERIES.items()
}
[(own, outermost)] = database.sql(
    "select sum(self_ns), sum(duration_ns) filter (depth = 0) from calls"
).fetchall()
assert own == outermost
json.dump(results, sys.stdout)
