import os
import stat
import subprocess
import sys

import psutil
import pytest

from quire_limits.files import write_atomically
from quire_limits.ownership import restrict_to_owner

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Windows' own calls")


# A server with one worker that is stuck, and so does not notice its pipes close.
SERVER = """
import asyncio, sys
from quire_limits.pool.spawning import SpawnLauncher

WORKER = '''
import os, subprocess, sys, time
from quire_limits.wire import Kind, frame
os.write(1, frame(Kind.HELLO, os.getpid()))
os.read(0, 1)
engine = subprocess.Popen([sys._base_executable, "-c", "import time; time.sleep(300)"])
print(os.getppid(), os.getpid(), engine.pid, flush=True)
time.sleep(300)
'''

async def main():
    launcher = SpawnLauncher([sys.executable, "-c", WORKER], False, 2**29)
    worker = await launcher.launch("pdf.reader", lasting=False)
    worker.writer.write(b"x")
    print((await worker.reader.readline()).decode().strip(), flush=True)
    input()
    await worker.kill()
    input()

asyncio.run(main())
"""


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="Needs a virtual environment's launcher")
@pytest.mark.parametrize("ending", ["the worker is killed", "the server is killed"])
def test_a_worker_ends_with_its_launcher_and_its_children(ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SERVER], **pipes, bufsize=0) as server:
        try:
            family = [psutil.Process(int(pid)) for pid in server.stdout.readline().split()]
            assert len(family) == 3
            if ending == "the server is killed":
                server.kill()
            else:
                server.stdin.write(b"\n")
            assert psutil.wait_procs(family, timeout=60)[1] == []
        finally:
            server.kill()


def test_a_restricted_folder_admits_no_group_of_users(tmp_path):
    import win32security

    assert restrict_to_owner(tmp_path)
    acl = win32security.GetNamedSecurityInfo(
        str(tmp_path), win32security.SE_FILE_OBJECT, win32security.DACL_SECURITY_INFORMATION
    ).GetSecurityDescriptorDacl()
    admitted = {
        win32security.ConvertSidToStringSid(acl.GetAce(index)[2])
        for index in range(acl.GetAceCount())
    }
    assert len(admitted - {"S-1-5-18"}) == 1  # The owner, and at most the system beside.


def test_a_replaced_file_keeps_its_owner_and_acl(tmp_path):
    import win32security

    def security():
        owner_group_and_acl = 7
        descriptor = win32security.GetFileSecurity(str(path), owner_group_and_acl)
        text = win32security.ConvertSecurityDescriptorToStringSecurityDescriptor(
            descriptor, win32security.SDDL_REVISION_1, owner_group_and_acl
        )
        return text.replace("AI(", "(")  # It records only how the ACL was set.

    path = tmp_path / "note"
    path.write_bytes(b"old")
    inherited = security()
    assert restrict_to_owner(path)
    restricted = security()
    before = path.stat()
    write_atomically(path, b"new")
    assert security() == restricted != inherited
    assert not os.path.samestat(path.stat(), before)  # A rename was enough.


def test_a_replaced_file_stays_hidden(tmp_path):
    import win32file

    path = tmp_path / "note"
    path.write_bytes(b"old")
    win32file.SetFileAttributesW(str(path), stat.FILE_ATTRIBUTE_HIDDEN)
    write_atomically(path, b"new")
    assert path.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN


def test_a_replaced_download_keeps_the_mark_of_the_web(tmp_path):
    path, mark = tmp_path / "note", tmp_path / "note:Zone.Identifier"
    path.write_bytes(b"old")
    mark.write_bytes(b"[ZoneTransfer]\r\nZoneId=3\r\n")
    if mark in tmp_path.iterdir():
        pytest.skip("Wine makes a file of what should be a stream")
    write_atomically(path, b"new")
    assert (path.read_bytes(), mark.read_bytes()) == (b"new", b"[ZoneTransfer]\r\nZoneId=3\r\n")
