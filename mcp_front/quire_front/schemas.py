"""JSON Schemas (draft-07) generated from the types, in the plain form that every client accepts."""

from typing import Any

import msgspec

Schema = dict[str, Any]

_NAMED_SCHEMAS = "properties"
_NULL = {"type": "null"}


def input_schema(arguments: type) -> Schema:
    """No `$ref`, and no null beside an optional argument's type: both trip model APIs."""
    return _generate(arguments, for_input=True)


def output_schema(result: Any) -> Schema:
    """Closed objects, in which every key that is always sent is required."""
    return _generate(result, for_input=False)


def _generate(root: Any, *, for_input: bool) -> Schema:
    (schema,), definitions = msgspec.json.schema_components([root], ref_template="{name}")

    def plain(node: Any) -> Any:
        if isinstance(node, list):
            return [plain(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            # A class's name and docstring are for maintainers, and would cost every client tokens.
            target = _without(definitions[node["$ref"]], "title", "description")
            return plain(target | _without(node, "$ref"))
        result = {
            key: {name: plain(inner) for name, inner in value.items()}
            if key == _NAMED_SCHEMAS
            else value
            if key in ("default", "enum")
            else plain(value)
            for key, value in _without(node, "discriminator").items()
        }
        return _for_input(_draft_07(result)) if for_input else _for_output(_draft_07(result))

    generated: Schema = plain(schema)
    return generated


def _draft_07(schema: Schema) -> Schema:
    if "prefixItems" not in schema:
        return schema
    return _without(schema, "prefixItems") | {"items": schema["prefixItems"][0]}


def _for_input(schema: Schema) -> Schema:
    if schema.get("default", 0) in (None, [], (), {}, "") or schema.get("default") is False:
        schema = _without(schema, "default")
    if "default" in schema and _NULL in schema.get("anyOf", ()):
        schema = _without(schema, "default")
    options = [option for option in schema.get("anyOf", ()) if option != _NULL]
    if len(options) == 1:
        schema = options[0] | _without(schema, "anyOf")
    elif options:
        schema = schema | {"anyOf": options}
    if "enum" in schema and all(isinstance(choice, str) for choice in schema["enum"]):
        schema = {"type": "string"} | schema
    if schema.get("type") == "array":
        schema = schema | {"items": schema.get("items", {})}
    return _without(schema, "required") if schema.get("required") == [] else schema


def _for_output(schema: Schema) -> Schema:
    if _NAMED_SCHEMAS not in schema:
        return schema
    fields = schema[_NAMED_SCHEMAS]
    always = [n for n, field in fields.items() if n in schema["required"] or "default" in field]
    fields = {name: _without(field, "default") for name, field in fields.items()}
    return schema | {_NAMED_SCHEMAS: fields, "required": always, "additionalProperties": False}


def _without(schema: Schema, *keys: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keys}
