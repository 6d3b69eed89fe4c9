"""What a worker does to itself before it sees a document. None of it can be undone."""

import sys

from quire_limits.wire import Protection


def confine(readable: str | None, staging: str, memory_bytes: int | None) -> Protection:
    """Confine this process, which must still have one thread, and report what took hold."""
    if sys.platform == "linux":
        from quire_limits.sandbox import landlock, process, seccomp

        process.limit_resources(memory_bytes)
        process.drop_privileges()
        return Protection(
            files=landlock.restrict(readable, staging),
            network=seccomp.restrict(),
            memory=memory_bytes is not None,
        )
    else:
        return Protection()
