"""The real worker, with a handler that misbehaves as the document's text tells it to."""

import ctypes
import errno
import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import ClassVar

from quire_limits.wire import HEADER, Failure, Kind, frame
from quire_model.parts import PlainPart
from quire_worker import handlers, serving
from quire_worker.__main__ import main

BAD_PAGE = 2


class Rogue:
    hoarded: ClassVar = []
    poison_left = "pid"  # What the next victim in this process does.

    def __init__(self, assignment):
        self.act, _, self.target = assignment.path.read_text().partition(" ")
        self.assignment = assignment

    def read_plain_text(self, job):
        for number in job.pages:
            text = getattr(self, self.act)() if number == BAD_PAGE else "fine"
            if text is not None:
                yield PlainPart(number=number, text=text)

    def attempt(self, action):
        try:
            action()
        except PermissionError:
            return "refused"
        return "allowed"

    def emit(self, data):
        self.assignment.announce.__self__._outgoing.write(data)
        self.assignment.announce.__self__._outgoing.flush()

    def read(self):
        return self.attempt(Path(self.target).read_bytes)

    def write(self):
        return self.attempt(lambda: Path(self.target).write_text("changed"))

    def write_own_document(self):
        return self.attempt(lambda: self.assignment.path.write_text("changed"))

    def write_staging(self):
        return self.attempt(lambda: Path("note").write_text("mine"))

    def chmod(self):
        Path(self.target).chmod(0o777)
        return "tried"

    def open_socket(self):
        family, kind = self.target.split()
        return self.attempt(lambda: socket.socket(getattr(socket, family), getattr(socket, kind)))

    def leave_group(self):
        return self.attempt(lambda: os.setpgid(0, 0))

    def environment(self):
        return " ".join(os.environ.values())

    def stdin(self):
        return repr(os.read(0, 10))

    def pid(self):
        return str(os.getpid())

    def list_folder(self):
        return self.attempt(lambda: os.listdir(self.assignment.path.parent))  # noqa: PTH208

    def poison(self):
        Rogue.poison_left = self.target
        return "fine"

    def hoard(self):
        Rogue.hoarded.append(b"x" * 2**22)
        return self.pid()

    def victim(self):
        return getattr(self, Rogue.poison_left)()

    def link_in_staging(self):
        Path("link").symlink_to(self.target)
        return "linked"

    def die(self):
        os.kill(os.getpid(), signal.SIGTERM)

    def segfault(self):
        ctypes.string_at(0) if sys.platform != "win32" else os.abort()

    def full_disk(self):
        raise OSError(errno.ENOSPC, "SECRET")

    def spin(self):
        end = time.process_time() + float(self.target or 3600)
        while time.process_time() < end:
            pass
        return "finished"

    def spin_in_children(self):
        while os.fork():
            os.wait()
        self.spin()
        os._exit(0)

    def wait(self):
        time.sleep(float(self.target))
        return "finished"

    def hang(self):
        time.sleep(3600)

    def hang_with_child(self):
        self.assignment.announce("ocr")
        if os.fork() == 0:
            Path("child").write_text(str(os.getpid()))
        time.sleep(3600)

    def slow_engine(self):
        self.assignment.announce("ocr")
        return self.spin()

    def hog_memory(self):
        self.assignment.announce("ocr")
        held = []
        while True:
            held.append(b"x" * 2**24)
            time.sleep(0.005)

    def crash_with_secret(self):
        raise ValueError("SECRET")

    def print_noise(self):
        print("noise", flush=True)
        return "fine"

    def wrong_page(self):
        self.emit(frame(Kind.RESULT, PlainPart(number=99, text="forged")))

    def skip_page(self):
        return None

    def stop_short(self):
        self.emit(frame(Kind.DONE))
        self.hang()

    def garbage(self):
        self.emit(b"\xffnot a frame at all")
        self.hang()

    def wrong_type(self):
        self.emit(frame(Kind.RESULT, {"number": 2, "text": 7}))
        self.hang()

    def oversized(self):
        self.emit(HEADER.pack(Kind.RESULT, 2**31))
        self.hang()

    def invented_code(self):
        self.emit(frame(Kind.FAILURE, Failure("PDF_INVENTED", "SECRET")))
        self.hang()

    def chatter(self):
        while True:
            self.emit(frame(Kind.SLOW, "ocr"))


if __name__ == "__main__":
    handlers.handler_class = serving.handler_class = lambda name: Rogue
    handlers.ENGINE_LOADERS.clear()
    main(sys.argv[1:])
