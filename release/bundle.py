"""The MCPB bundle: the sources and the lock, from which the client's uv installs Quire."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from quire_front.catalog import GROUPS, load_tool
from release.project import ROOT, Project, run

ENTRY_POINT = "server.py"
PROJECT_FILES = ("pyproject.toml", "uv.lock", "README.md", "LICENSE")
_SERVER = "from quire_front.cli.main import quire_mcp\n\nquire_mcp()\n"
_OFFICIAL_CLI = ("npx", "--yes", "@anthropic-ai/mcpb@2.1.2")


def manifest(project: Project) -> dict[str, Any]:
    tools = (load_tool(name) for names in GROUPS.values() for name in names)
    start = ["run", "--frozen", "--no-dev", "--directory", "${__dirname}", ENTRY_POINT]
    return {
        "manifest_version": "0.4",
        "name": project.name,
        "display_name": "Quire",
        "version": project.version,
        "description": project.description,
        "author": {"name": "The Quire authors"},
        "license": project.license,
        "keywords": project.keywords,
        "server": {
            "type": "uv",
            "entry_point": ENTRY_POINT,
            "mcp_config": {
                "command": "uv",
                # The client expands the setting to one argument for each folder.
                "args": [*start, "--allow-root", "${user_config.allowed_directories}"],
            },
        },
        "tools": [{"name": tool.name, "description": tool.title} for tool in tools],
        "compatibility": {
            "platforms": ["darwin", "linux", "win32"],
            "runtimes": {"python": project.requires_python},
        },
        "user_config": {
            "allowed_directories": {
                "type": "directory",
                "title": "Allowed folders",
                "description": "Quire reads and writes documents in these folders only. "
                "New documents go in the first.",
                "multiple": True,
                "required": True,
            }
        },
    }


def build_bundle(project: Project, sources: Iterable[str], notices: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source in (*PROJECT_FILES, *sources):
            (folder / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / source, folder / source)
        shutil.copy(notices, folder)
        (folder / ENTRY_POINT).write_text(_SERVER, encoding="utf-8")
        manifest_path = folder / "manifest.json"
        manifest_path.write_text(json.dumps(manifest(project), indent=2), encoding="utf-8")
        run(*_OFFICIAL_CLI, "validate", manifest_path)
        run(*_OFFICIAL_CLI, "pack", folder, target)
