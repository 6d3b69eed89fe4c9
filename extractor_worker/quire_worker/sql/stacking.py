"""Sources of one name as one table, whose columns mean the same in every row."""

from collections import defaultdict
from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from quire_model.queries import SourceTable, TableReport
from quire_worker.sql.columns import Typed
from quire_worker.sql.loading import Loader, quoted


def table_of(source_index: int) -> str:
    return f"_sources.t{source_index}"


def load_stack(
    database: DuckDBPyConnection, name: str, sources: Mapping[int, SourceTable]
) -> dict[int, TableReport]:
    loaders = {at: Loader(source) for at, source in sources.items()}
    reports = {at: loader.load(database, table_of(at)) for at, loader in loaders.items()}
    types: defaultdict[str, list[Typed]] = defaultdict(list)
    for loader in loaders.values():
        for column, typed in loader.filled_types.items():
            types[column].append(typed)
    # The database would spell the typed cells anew, and a cast would then misread them.
    mixed = {column for column, own in types.items() if len(set(map(_kind, own))) > 1}
    for at, source in sources.items() if mixed else ():
        reports[at] = Loader(source, as_text=mixed).load(database, table_of(at))
    for column, own in types.items():
        units = set[str]().union(*(it.units for it in own))
        if len(units) > max(1, *(len(it.units) for it in own)):
            reports[min(reports)].notes.append(
                f"Across its sources, {quoted(column)[:200]} mixes {', '.join(sorted(units))[:200]}"
                ", which a sum would add up."
            )
    parts = []
    for at, source in sources.items():
        filled = loaders[at].filled_types
        # An empty column counts as text, and would make the other sources' figures text too.
        empty = [it for it in source.headers if it.lower() in types and it.lower() not in filled]
        nulls = ", ".join(f"NULL AS {quoted(it)}" for it in empty)
        parts.append(f"SELECT *{f' REPLACE ({nulls})' * bool(nulls)} FROM {table_of(at)}")
    database.execute(f"CREATE VIEW {quoted(name)} AS {' UNION ALL BY NAME '.join(parts)}")
    return reports


def _kind(typed: Typed) -> str:
    return {"VARCHAR": "text", "DATE": "time", "TIMESTAMP": "time"}.get(typed.sql_type, "number")
