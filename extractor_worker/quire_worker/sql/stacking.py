"""Sources of one name as one table, whose columns mean the same in every row."""

from collections.abc import Iterable, Mapping

from duckdb import DuckDBPyConnection

from quire_model.queries import SourceTable, TableReport
from quire_worker.sql.columns import Convention, Typed, mixed_units
from quire_worker.sql.loading import Loader, quoted

_UNLIKE = (
    "A column reads two ways in one stacked source only. Give that source a name of its own, cast "
    "the column, and join the sources with UNION ALL."
)


def table_of(source_index: int) -> str:
    return f"_sources.t{source_index}"


def load_stack(
    database: DuckDBPyConnection, name: str, sources: Mapping[int, SourceTable]
) -> dict[int, TableReport]:
    loaders = {at: Loader(source) for at, source in sources.items()}
    reports = {at: loader.load(database, table_of(at)) for at, loader in loaders.items()}
    for at, source in sources.items():
        unclear = [column for column, it in loaders[at].filled_types.items() if it.reads_two_ways]
        # Files with the same headers are exports of one system, which writes all of them alike.
        alike = (loaders[n] for n in sources if unclear and sources[n].headers == source.headers)
        shown = _types_by_column(alike)
        if known := {column: way for column in unclear if (way := _convention(shown[column]))}:
            loaders[at] = Loader(source, known)
            reports[at] = loaders[at].load(database, table_of(at))
            reports[at].notes += (
                f"{quoted(column)[:200]} reads two ways, and is read as in the other sources."
                for column in known
            )
    types = _types_by_column(loaders.values())
    for column, own in types.items():
        units = set[str]().union(*(it.units for it in own))
        if len(units) > max(1, *(len(it.units) for it in own)):
            note = f"Across its sources, {quoted(column)[:200]} {mixed_units(units)[:200]}."
            reports[min(reports)].notes.append(note)
    parts = [_selection(at, sources[at], loaders[at].filled_types, types) for at in sources]
    for at, part in zip(sources, parts, strict=True):
        reports[at].notes += [_UNLIKE] * (_UNLIKE in part)
    database.execute(f"CREATE VIEW {quoted(name)} AS {' UNION ALL BY NAME '.join(parts)}")
    return reports


def _types_by_column(loaders: Iterable[Loader]) -> dict[str, list[Typed]]:
    types: dict[str, list[Typed]] = {}
    for loader in loaders:
        for column, typed in loader.filled_types.items():
            types.setdefault(column, []).append(typed)
    return types


def _convention(types: list[Typed]) -> Convention | None:
    shown = {it.convention for it in types if it.convention}
    return shown.pop() if len(shown) == 1 else None


def _selection(
    at: int, source: SourceTable, own: Mapping[str, Typed], types: Mapping[str, list[Typed]]
) -> str:
    """A column of text would make the other sources' figures text, which a cast then misreads."""
    replaced = []
    for header in source.headers:
        typed = own.get(header.lower())
        kinds = [it.sql_type for it in types.get(header.lower(), ()) if it.sql_type != "VARCHAR"]
        if kinds and not typed:
            replaced.append(f"NULL AS {quoted(header)}")
        elif kinds and typed and typed.reads_two_ways:
            replaced.append(f"error('{_UNLIKE}')::{kinds[0]} AS {quoted(header)}")
    changes = f" REPLACE ({', '.join(replaced)})" * bool(replaced)
    return f"SELECT *{changes} FROM {table_of(at)}"
