"""Each client's own form of a server entry, and where it goes."""

import json
import shlex
import subprocess
from functools import partial

import msgspec

from quire_front.cli.operating.launch import Launch

CLIENTS = ("claude-desktop", "claude-code", "codex", "cursor", "vscode")
ENTRY_NAME = "quire"
_CODEX_STARTUP_SECONDS = 60  # Its default of 10 is too short for uvx to install again.

_dumps = partial(json.dumps, ensure_ascii=False)


def entry_for(client: str, launch: Launch) -> str:
    server = msgspec.to_builtins(launch)
    match client:
        case "codex":
            return _toml(launch)
        case "vscode":
            return _dumps({"servers": {ENTRY_NAME: {"type": "stdio", **server}}}, indent=2)
        case _:
            return _dumps({"mcpServers": {ENTRY_NAME: server}}, indent=2)


def directions_for(client: str, launch: Launch, platform: str) -> str:
    home, slash = ("%USERPROFILE%", "\\") if platform == "win32" else ("~", "/")
    return {
        "claude-desktop": (
            "Merge this into claude_desktop_config.json (Settings > Developer > Edit Config), "
            "then quit Claude and start it again."
        ),
        "claude-code": (
            "Merge this into a project's .mcp.json or, for all projects, run:\n"
            + _claude_command(launch, platform)
        ),
        "codex": f"Add this to {slash.join((home, '.codex', 'config.toml'))}, then restart Codex.",
        "cursor": f"Merge this into {slash.join((home, '.cursor', 'mcp.json'))}.",
        "vscode": "Merge this into the file that the command 'MCP: Open User Configuration' opens.",
    }[client]


def _toml(launch: Launch) -> str:
    # A JSON string that leaves non-ASCII characters alone is a TOML string too.
    lines = [
        f"[mcp_servers.{ENTRY_NAME}]",
        f"command = {_dumps(launch.command)}",
        f"args = {_dumps(launch.args)}",
        f"startup_timeout_sec = {_CODEX_STARTUP_SECONDS}",
        *(f"env.{name} = {_dumps(value)}" for name, value in launch.env.items()),
    ]
    return "\n".join(lines)


def _claude_command(launch: Launch, platform: str) -> str:
    variables = [word for pair in launch.env.items() for word in ("--env", "=".join(pair))]
    # --env takes any number of values, so another option must part it from the name.
    words = ["claude", "mcp", "add", *variables, "--scope", "user", ENTRY_NAME, "--"]
    words += [launch.command, *launch.args]
    return " ".join(map(_windows_word, words)) if platform == "win32" else shlex.join(words)


def _windows_word(word: str) -> str:
    """Quote for cmd and PowerShell too, which split at more than spaces, as in `R&D`."""
    quoted = subprocess.list2cmdline([word])
    is_bare = not quoted.startswith('"')
    return f'"{quoted}"' if is_bare and set(word) & set("&()^;,'@{}") else quoted
