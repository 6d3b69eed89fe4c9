import json
import shlex
import sys
import tomllib
from argparse import ArgumentParser

import mcp
import pytest

from quire_front import __version__
from quire_front.cli.operating.entries import CLIENTS, directions_for, entry_for
from quire_front.cli.operating.launch import Launch, is_disposable, launch_with, requirement
from quire_limits.settings import Settings
from quire_limits.settings_input import add_flags, load_settings
from tests.front.cli.commands import quire
from tests.support.servers import text_of

ON_WINDOWS = Launch(
    r"C:\Users\Zoë O'Neil\.local\bin\quire-mcp.exe",
    ["--allow-root", "D:\\", "--allow-root", r"C:\new\R&D", "--allow-root", r"\\nas\u 📁"],
    {"QUIRE_MAX_PAGES": "9"},
)


def server_in(client, entry):
    if client == "codex":
        return tomllib.loads(entry)["mcp_servers"]["quire"]
    return json.loads(entry)["servers" if client == "vscode" else "mcpServers"]["quire"]


@pytest.mark.parametrize("client", CLIENTS)
def test_windows_paths_survive_each_format(client):
    server = server_in(client, entry_for(client, ON_WINDOWS))

    assert Launch(server["command"], server["args"], server["env"]) == ON_WINDOWS


def test_the_claude_command_is_quoted_for_the_shell():
    posix = directions_for("claude-code", ON_WINDOWS, "linux").splitlines()[-1]
    windows = directions_for("claude-code", ON_WINDOWS, "win32").splitlines()[-1]

    assert shlex.split(posix)[-7:] == [ON_WINDOWS.command, *ON_WINDOWS.args]
    assert f'-- "{ON_WINDOWS.command}" --allow-root D:\\ --allow-root "C:\\new\\R&D"' in windows


@pytest.mark.anyio
async def test_the_entry_starts_a_server_from_any_folder_with_no_path(tmp_path, monkeypatch):
    (tmp_path / "my papers").mkdir()
    (tmp_path / "my papers" / "note.txt").write_text("The ferry leaves at nine.")
    monkeypatch.chdir(tmp_path)
    ran = quire("config", "cursor", "--allow-root", "my papers", "--cache-directory", "cache")
    server = server_in("cursor", ran.out)
    server["env"]["PATH"] = ""

    async with mcp.Client(mcp.StdioServerParameters(**server, cwd=tmp_path.parent)) as client:
        read = await client.call_tool("read-doc", {"filePath": "note.txt"})

    assert "The ferry leaves at nine." in text_of(read)
    assert "mcp.json" in ran.err


def test_the_server_gets_the_same_settings_but_no_key(tmp_path):
    settings = Settings(
        allow_roots=(str(tmp_path), str(tmp_path / "b")),
        allow_hosts=("intranet:8443",),
        read_only=True,
        workers=3,
        semantic_enabled=True,
        semantic_model_dir=str(tmp_path),
        cache_retention_days=0.5,
    )
    launch, parser = launch_with(settings.replace(vision_api_key="secret")), ArgumentParser()
    add_flags(parser)

    assert load_settings(launch.env, parser.parse_args(launch.args)) == settings


@pytest.mark.parametrize(
    ("flags", "cause"), [((), "--allow-root"), (("--allow-root", "no"), "exist")]
)
def test_an_entry_that_could_read_nothing_is_refused(flags, cause):
    ran = quire("config", "codex", *flags)

    assert (ran.status, ran.out) == (1, "")
    assert cause in ran.err


def test_under_uvx_the_entry_does_not_point_into_the_cache(tmp_path, monkeypatch):
    environment = tmp_path / "archive-v0" / "x1"
    environment.mkdir(parents=True)
    (environment / "CACHEDIR.TAG").touch()
    assert not is_disposable(environment)

    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setenv("UV", "/opt/uv")
    launch = launch_with(Settings(read_only=True))

    assert [launch.command, *launch.args[:3]] == ["/opt/uv", "tool", "run", "--from"]
    assert launch.args[4:] == ["quire-mcp", "--read-only"]


def test_the_requirement_names_what_is_installed():
    git = {"url": "https://example.com/q", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    wheel = {"url": "file:///C:/My%20Files/q.whl", "archive_info": {}}

    assert requirement(None, semantic=False) == f"quire-mcp=={__version__}"
    assert requirement(json.dumps(git), semantic=False) == f"quire-mcp @ git+{git['url']}@abc"
    assert requirement(json.dumps(wheel), semantic=True) == f"quire-mcp[semantic] @ {wheel['url']}"
