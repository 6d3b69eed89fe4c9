"""`python -m quire_worker [--fork-parent | PRELOAD...]`: started by the pool, never by hand."""

import gc
import os
import sys

from quire_worker.handlers import preload
from quire_worker.serving import serve


def main(arguments: list[str]) -> None:
    if sys.platform == "linux" and arguments == ["--fork-parent"]:
        from quire_worker.fork_parent import serve_forks

        serve_forks()
        return
    # The pool's pipes move aside, so that no library or child process can read or write them.
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for name in arguments:
        preload(name)
    gc.freeze()
    serve(incoming, outgoing)


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # Tearing the parsers down in order takes time and serves nobody.
