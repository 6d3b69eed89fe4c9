"""Settings from variables and flags. A flag replaces its variable; a bad value stops the start."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Collection, Iterator, Mapping
from typing import Any, get_args

import msgspec

from quire_limits.paths import PathPolicy
from quire_limits.settings import Settings, Texts
from quire_model.errors import Code, QuireError

PREFIXES = ("QUIRE_", "PDF_DECOMPILER_")


class Setting(msgspec.Struct, frozen=True):
    """One row of the table in `Settings`."""

    name: str
    type: Any
    default: Any
    description: str
    flag: str | None
    variables: tuple[str, ...]  # The first that is set wins.

    @property
    def is_list(self) -> bool:
        return bool(get_args(self.type)[0] == Texts)

    @property
    def choices(self) -> list[str]:
        return [choice for choice in get_args(get_args(self.type)[0]) if type(choice) is str]


def all_settings() -> Iterator[Setting]:
    for field in msgspec.structs.fields(Settings):
        about = get_args(field.type)[-1]
        suffix = about.extra["variable"] or field.name.upper()
        variables = about.extra["unprefixed"] or tuple(prefix + suffix for prefix in PREFIXES)
        yield Setting(
            field.name, field.type, field.default, about.description, about.extra["flag"], variables
        )


def add_flags(parser: ArgumentParser, only: Collection[str] | None = None) -> None:
    """Add the flags of all settings, or of those named."""
    for setting in all_settings():
        if setting.flag is None or (only is not None and setting.name not in only):
            continue
        options: dict[str, Any] = {
            "metavar": "|".join(setting.choices) or setting.flag.rpartition("-")[2].upper()
        }
        if isinstance(setting.default, bool):
            options = {"action": "store_true"}
        elif setting.is_list:
            options |= {"action": "extend", "nargs": "+"}
        parser.add_argument(
            setting.flag, dest=setting.name, default=SUPPRESS, help=setting.description, **options
        )


def load_settings(environment: Mapping[str, str], flags: Namespace | None = None) -> Settings:
    values = {}
    for setting in all_settings():
        # Clients pass an empty string for a field that the user left blank.
        variable = next((name for name in setting.variables if environment.get(name)), None)
        if setting.flag and hasattr(flags, setting.name):
            values[setting.name] = _checked(setting, setting.flag, getattr(flags, setting.name))
        elif variable:
            values[setting.name] = _checked(setting, variable, environment[variable].strip())
    return Settings(**values)


def path_policy(settings: Settings) -> PathPolicy:
    policy = PathPolicy(
        settings.allow_roots,
        settings.deny_roots,
        unrestricted=settings.unrestricted_local_access,
        allow_unc=settings.allow_unc,
        project_root=settings.project_root,
    )
    if settings.project_root and not policy.allows(policy.project_root):
        raise QuireError(
            Code.INVALID_SETTING, "--project-root must lie in an allowed folder: add --allow-root."
        )
    return policy


def _checked(setting: Setting, origin: str, given: object) -> Any:
    try:
        if setting.is_list and isinstance(given, str):
            value = msgspec.json.decode(given, type=setting.type)
        else:
            value = msgspec.convert(given, setting.type, strict=False)
        # An empty root would mean the working directory.
        if setting.is_list and not all(entry.strip() for entry in value):
            raise msgspec.ValidationError("an entry is empty")
    except msgspec.DecodeError as error:
        hint = ' Use a JSON list, such as ["C:/Documents"].' if origin.endswith("_JSON") else ""
        hint += f" Choose from: {', '.join(setting.choices)}." if setting.choices else ""
        raise QuireError(Code.INVALID_SETTING, f"{origin} is not valid: {error}.{hint}") from None
    return value
