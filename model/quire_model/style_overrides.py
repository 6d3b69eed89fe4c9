"""The tools' `style` argument, merged over a preset group by group."""

from collections.abc import Mapping
from typing import Any

import msgspec

from quire_model.errors import invalid_arguments
from quire_model.names import unknown_name
from quire_model.presets import Border, Preset, color_of

_FIXED = ("name", "description", "excel")
_OTHER_SPELLINGS = {"borderWidth": "outsideBorderWidth", "italics": "italic"}
_ALIGNMENTS = {"justify": "both", "justified": "both", "centre": "center"}


def alignment_of(spelled: str) -> str:
    return _ALIGNMENTS.get(spelled.lower(), spelled.lower())


def restyled(preset: Preset, overrides: Mapping[str, Any]) -> Preset:
    values, wanted = msgspec.to_builtins(preset), dict(overrides)
    fixed = {key: values.pop(key) for key in _FIXED}
    if isinstance(wanted.get("font"), str):
        wanted["font"] = {"family": wanted["font"]}
    _merge(values, wanted, "style.")
    if preset.heading_font == preset.font.family and "headingFont" not in wanted:
        values["headingFont"] = (
            values["font"].get("family") if isinstance(values["font"], dict) else None
        )
    try:
        return msgspec.convert(values | fixed, Preset, strict=False)
    except msgspec.ValidationError as error:
        raise invalid_arguments(f"`style` is not valid: {error}") from None


def _merge(values: dict[str, Any], overrides: Mapping[str, Any], path: str) -> None:
    for spelled, value in overrides.items():
        key = _OTHER_SPELLINGS.get(spelled, spelled)
        if key not in values:
            raise invalid_arguments(unknown_name(spelled, values, path))
        if key == "borderBottom" and value and values[key] is None:
            values[key] = msgspec.to_builtins(Border())
        if isinstance(values[key], dict) and isinstance(value, dict):
            _merge(values[key], value, f"{path}{key}.")
        else:
            values[key] = _normalised(key, value)


def _normalised(key: str, value: Any) -> Any:
    if key == "underline":
        kind = value.get("type", "single") if isinstance(value, dict) else value
        return kind if isinstance(kind, str) else "single" if kind else "none"
    if isinstance(value, str) and key.lower().endswith(("color", "fill")):
        return color_of(value)
    if isinstance(value, str) and key == "alignment":
        return alignment_of(value)
    return value
