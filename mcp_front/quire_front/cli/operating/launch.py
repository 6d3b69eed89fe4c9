"""How a client starts this installation: with no shell, no PATH of ours and any working folder."""

import json
import os
import shutil
import sys
import sysconfig
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import msgspec

from quire_front import __version__
from quire_limits.paths import root_setting
from quire_limits.settings import Settings
from quire_limits.settings_input import PREFIXES, all_settings

SERVER = "quire-mcp"  # The name of both the distribution and its command.
_PATH_SETTINGS = ("allow_roots", "deny_roots", "project_root", "cache_dir", "semantic_model_dir")


class Launch(msgspec.Struct, frozen=True, omit_defaults=True):
    command: str
    args: list[str]
    env: dict[str, str] = {}


class _Repository(msgspec.Struct):
    vcs: str
    commit_id: str


class _Origin(msgspec.Struct):
    """An installer's `direct_url.json`."""

    url: str
    vcs_info: _Repository | None = None
    subdirectory: str | None = None


def launch_with(settings: Settings) -> Launch:
    """Start a server with these settings. Unprefixed variables, which hold keys, are left out."""
    command, *words = _server_command()
    variables = {}
    for setting in all_settings():
        value = getattr(settings, setting.name)
        if value == setting.default:
            continue
        values = list(value) if setting.is_list else [value]
        if setting.name in _PATH_SETTINGS:
            values = [root_setting(path) for path in values]
        if setting.flag and value is True:
            words.append(setting.flag)
        elif setting.flag:
            words += [word for one in values for word in (setting.flag, str(one))]
        elif setting.variables[0].startswith(PREFIXES):
            variables[setting.variables[0]] = json.dumps(value) if value is True else str(values[0])
    return Launch(command, words, variables)


def is_disposable(environment: Path) -> bool:
    """Tell whether a Python environment lies in a cache, as those of uvx do."""
    # Not the environment's own tag: uv marks every environment that way.
    return any((folder / "CACHEDIR.TAG").is_file() for folder in environment.resolve().parents)


def requirement(direct_url: str | None, *, semantic: bool) -> str:
    """Name the very release that is installed, and where it came from."""
    name = f"{SERVER}[semantic]" if semantic else SERVER
    if direct_url is None:
        return f"{name}=={__version__}"
    origin = msgspec.json.decode(direct_url, type=_Origin)
    url = origin.url
    if origin.vcs_info:
        url = f"{origin.vcs_info.vcs}+{url}@{origin.vcs_info.commit_id}"
    return f"{name} @ {url}" + (
        f"#subdirectory={origin.subdirectory}" if origin.subdirectory else ""
    )


def _server_command() -> list[str]:
    uv = os.environ.get("UV") or shutil.which("uv")  # uv names itself to the programs that it runs.
    if uv and is_disposable(Path(sys.prefix)):
        origin = distribution(SERVER).read_text("direct_url.json")
        wanted = requirement(origin, semantic=find_spec("tokenizers") is not None)
        return [uv, "tool", "run", "--from", wanted, SERVER]
    script = Path(sysconfig.get_path("scripts"), SERVER + (".exe" if os.name == "nt" else ""))
    if script.is_file():
        return [str(script)]
    # Without -P, a file in the client's working folder could stand in for one of our modules.
    return [sys.executable, "-P", "-m", "quire_front", "serve"]
