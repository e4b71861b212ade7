import os
import signal
from concurrent.futures import BrokenExecutor

import pytest

from skimcoat.selection.processes import ProcessPool

DIE_WHILE_SENDING = """
import os, signal, struct
from multiprocessing.connection import Connection

def send_half(pipe, content):
    os.write(pipe.fileno(), struct.pack("!i", len(content)) + content[:2])
    os.kill(os.getpid(), signal.SIGKILL)

Connection.send_bytes = send_half
"""


def test_a_child_that_dies_halfway_through_a_result_fails_its_job_and_no_other():
    with ProcessPool(1) as pool:
        first = pool.submit(os.getpid).result()
        pool.submit(exec, DIE_WHILE_SENDING, {}).result()
        dying, later = pool.submit(os.getpid), pool.submit(os.getpid)
        with pytest.raises(BrokenExecutor):
            dying.result(timeout=300)
        assert later.result() != first


def test_a_jobs_error_is_raised_and_its_child_goes_on():
    with ProcessPool(1) as pool:
        first = pool.submit(os.getpid).result()
        with pytest.raises(ZeroDivisionError):
            pool.submit(divmod, 1, 0).result()
        assert pool.submit(os.getpid).result() == first


def test_shutting_down_ends_running_and_waiting_jobs():
    with ProcessPool(1) as pool:
        pool.submit(os.getpid).result()
        jobs = [pool.submit(signal.pause) for _ in range(2)]
    assert [type(job.exception()) for job in jobs] == [BrokenExecutor] * 2
