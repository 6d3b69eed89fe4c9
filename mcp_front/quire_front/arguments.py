"""Arguments as clients really send them: lists as JSON strings, numbers as strings, and so on."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from quire_model.errors import QuireError, invalid_arguments
from quire_model.names import unknown_name

T = TypeVar("T")

_UNDONE = "Nothing was changed"
_LISTS = (inspect.ListType, inspect.VarTupleType, inspect.TupleType, inspect.SetType)
_OBJECTS = (inspect.StructType, inspect.DictType)
_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def parse_arguments(given: Mapping[str, Any], expected: type[T], within: str | None = "") -> T:
    """Refuse unknown keys at any depth, or with `within=None` pass over them.

    `within` is the way to `given` in the call, such as `edits[2].`.
    """
    try:
        loosened = _loosened(dict(given), _type_info(expected), within)
        return msgspec.convert(loosened, expected, strict=False)
    except (msgspec.ValidationError, OverflowError) as error:
        cause = str(error).replace("`$.", f"`{within or ''}")
    except RecursionError:
        cause = "A value is nested too deeply"
    raise invalid_arguments(f"{cause}. Correct the argument and call again")


def unknown_argument(name: str, known: Collection[str], within: str = "") -> QuireError:
    return invalid_arguments(f"{unknown_name(name, known, within)}. {_UNDONE}")


def given_names(arguments: msgspec.Struct) -> set[str]:
    """Name the arguments that ask for something: those neither empty nor at their default."""
    return {
        field.encode_name
        for field in msgspec.structs.fields(arguments)
        if getattr(arguments, field.name) not in (field.default, "", [], {})
    }


def refuse_unused(given: Collection[str], used: Collection[str], action: str) -> None:
    """Whoever passes an argument that the action does not use expects it to do something else."""
    if unused := sorted(set(given) - set(used)):
        raise invalid_arguments(
            f"{action} does not use {', '.join(f'`{name}`' for name in unused)}. "
            f"It takes {', '.join(used) or 'no text and no target'}. {_UNDONE}"
        )


def required(value: str | None, name: str, action: str) -> str:
    if value is None or not value.strip():
        raise invalid_arguments(f'The action "{action}" needs `{name}`')
    return value.strip()


def json_in(value: Any) -> Any:
    """Return the list or object that a string holds as JSON. Any other value stays as it is."""
    if isinstance(value, str):
        with suppress(msgspec.DecodeError, RecursionError, UnicodeEncodeError):
            if isinstance(decoded := msgspec.json.decode(value), list | dict):
                return decoded
    return value


def _loosened(value: Any, expected: inspect.Type, within: str | None) -> Any:
    """Bring `value` to the shape that `expected` has, where there is only one way to read it."""
    options = _options(expected)
    if any(isinstance(option, inspect.AnyType) for option in options):
        return value
    as_list = next((option for option in options if isinstance(option, _LISTS)), None)
    as_object = next((option for option in options if isinstance(option, _OBJECTS)), None)
    takes_text = any(isinstance(option, inspect.StrType) for option in options)
    if not takes_text and (as_list or as_object):
        value = json_in(value)
    if isinstance(as_object, inspect.StructType):
        if isinstance(value, dict):
            return _loosened_fields(value, as_object, within)
        if len(options) == 1 and type(value) in (int, str) and str(value).isdecimal():
            return dict.fromkeys(getattr(as_object.cls, "SET_BY_A_NUMBER", ()), value) or value
        if isinstance(value, str) and (name := getattr(as_object.cls, "SET_BY_A_TEXT", None)):
            return {name: value}
    if isinstance(value, str):
        _refuse_unknown_choice(value, options, within)
    if isinstance(as_list, inspect.CollectionType):
        if len(options) == 1 and not isinstance(value, list | None):
            value = [value]
        if isinstance(value, list) and not _is_plain(as_list.item_type):
            _refuse_flat_rows(value, as_list, within)
            return [
                _loosened(item, as_list.item_type, within and f"{within[:-1]}[{index}].")
                for index, item in enumerate(value)
            ]
    if takes_text and len(options) == 1 + bool(as_list) and type(value) in (int, float):
        return str(value)
    return value


def _refuse_unknown_choice(value: str, options: list[inspect.Type], name: str | None) -> None:
    """The decoder's own message would not say what the choices are."""
    literals = [option for option in options if isinstance(option, inspect.LiteralType)]
    choices = [choice for literal in literals for choice in literal.values]
    is_closed = len(literals) == len(options) and all(isinstance(it, str) for it in choices)
    if name and choices and is_closed and value not in choices:
        raise invalid_arguments(
            f"`{name[:-1]}` cannot be {value[:60]!r}. Give one of {', '.join(map(str, choices))}"
        )


def _refuse_flat_rows(value: list[Any], expected: inspect.CollectionType, name: str | None) -> None:
    """To make a row of each of several cells would turn a row into a column."""
    rows, depth = [value], 1
    while isinstance(expected.item_type, inspect.CollectionType):
        expected, depth = expected.item_type, depth + 1
        rows = [json_in(item) for row in rows for item in (row if isinstance(row, list) else [row])]
    if len(rows) > 1 and not any(isinstance(row, list) for row in rows):
        wanted = "a list of tables, each " * (depth > 2) + 'a list of rows, such as [["West", 8]]'
        raise invalid_arguments(f"`{(name or '')[:-1]}` lacks one level of brackets. Give {wanted}")


def _loosened_fields(
    value: dict[str, Any], expected: inspect.StructType, within: str | None
) -> dict[str, Any]:
    if within is not None:
        known = [field.encode_name for field in expected.fields]
        for name, given in value.items():
            if name not in known and given is not None:
                raise unknown_argument(name, known, within)
    loosened = dict(value)
    for field in expected.fields:
        if field.encode_name not in value:
            continue
        if _is_blank(value[field.encode_name], field.type) and _has_default(field):
            del loosened[field.encode_name]
        else:
            inner = None if within is None else f"{within}{field.encode_name}."
            loosened[field.encode_name] = _loosened(value[field.encode_name], field.type, inner)
    return loosened


def _is_blank(value: Any, expected: inspect.Type) -> bool:
    """Some clients send null, or an empty string, for every argument that is not given."""
    if value != "":
        return value is None
    return not any(isinstance(o, inspect.StrType | inspect.AnyType) for o in _options(expected))


def _has_default(field: inspect.Field) -> bool:
    """False also for a field that may be UNSET, where null means something else than absent."""
    return field.default is not msgspec.NODEFAULT or field.default_factory is not msgspec.NODEFAULT


def _options(expected: inspect.Type) -> list[inspect.Type]:
    if isinstance(expected, inspect.Metadata):
        return _options(expected.type)
    if isinstance(expected, inspect.UnionType):
        return [option for member in expected.types for option in _options(member)]
    return [] if isinstance(expected, inspect.NoneType) else [expected]


def _is_plain(expected: inspect.Type) -> bool:
    """Tell whether items need no visit, which matters for a million cells."""
    options = _options(expected)
    if len(options) == 1 or any(isinstance(option, inspect.StructType) for option in options):
        return isinstance(options[0], inspect.AnyType)
    return not any(isinstance(option, _LISTS + _OBJECTS) for option in options)
