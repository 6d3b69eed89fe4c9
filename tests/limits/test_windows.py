import subprocess
import sys

import pytest

from quire_limits.ownership import restrict_to_owner

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Windows' own calls")


def test_closing_a_job_ends_its_process():
    import win32api

    from quire_limits.pool.job_object import put_in_job

    # Not sys.executable, which in a virtual environment is a launcher with a child.
    with subprocess.Popen([sys._base_executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        job = put_in_job([child.pid], 2**28)
        assert child.poll() is None
        win32api.CloseHandle(job)  # As when the front dies.
        child.wait(timeout=60)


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
