from typing import Literal

from quire_front.projects.replies import required
from quire_front.tool import Alias, Arguments, Call, Reply, Tool, json_failure
from quire_services.deadlines import in_time


class DriftMonitor(Arguments, kw_only=True):
    action: Literal["watch", "check", "check-citations"]
    file_path: str | None = None
    name: str | None = None


class DriftCheck(Arguments, kw_only=True):
    action: Literal["check", "check-citations"]
    file_path: str | None = None


async def run(call: Call, arguments: DriftMonitor | DriftCheck) -> Reply:
    from quire_front.projects.claims import check_citations
    from quire_front.projects.watching import check_drift, watch

    if arguments.action == "watch":
        file_path = required(arguments.file_path, "filePath", "watch")
        return await in_time(call.services, watch(call, file_path, arguments.name), call.progress)
    check = check_drift if arguments.action == "check" else check_citations
    return await check(call, arguments.file_path)


_CHECKS = (
    "check: report changes since the baseline. check-citations: verify a created document's "
    "citations against their sources as they are now: exact, moved, differs (with the new wording) "
    "or missing. Without `filePath`, checks cover all."
)
_READ_ONLY = Tool(
    name="drift-monitor",
    title="Notice changed documents and stale claims",
    description=f"Find out what has changed. {_CHECKS}",
    arguments=DriftCheck,
    run=run,
    failure=json_failure,
    aliases=(Alias("check-drift", {"action": "check"}),),
)
TOOL = Tool(
    name=_READ_ONLY.name,
    title=_READ_ONLY.title,
    description=f"Find out what has changed. watch: take a baseline of `filePath`. {_CHECKS}",
    arguments=DriftMonitor,
    run=run,
    failure=json_failure,
    aliases=(Alias("watch-document", {"action": "watch"}), *_READ_ONLY.aliases),
    read_only_form=_READ_ONLY,
    read_only=False,
    destructive=True,  # `watch` replaces a baseline.
)
