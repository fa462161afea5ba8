import signal
import subprocess
import sys
import threading
import time

import numba
import pytest

from hothand._core.threads import parallel_map


@pytest.mark.parametrize("label", ["", "Working"])
@pytest.mark.parametrize("n", [0, 1, 50])
def test_results_come_in_order(label, n):
    assert parallel_map(lambda i: i * i, range(n), label=label) == [i * i for i in range(n)]


def test_the_first_error_is_the_one_raised():
    with pytest.raises(KeyError, match="^3$"):
        parallel_map(dict.fromkeys(range(3)).__getitem__, range(50), label="Working")


def test_only_a_lone_task_may_use_more_threads():
    def inner_threads(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(4), label="Inner"))

    allowed = numba.get_num_threads()
    assert all(len(found) == 1 for found in parallel_map(inner_threads, range(4)))
    assert parallel_map(lambda _: numba.get_num_threads(), [0], label="Lone") == [allowed]
    assert numba.get_num_threads() == allowed


def test_tasks_on_few_rows_share_one_thread():
    def thread(_):
        time.sleep(0.01)
        return threading.get_ident()

    assert len(set(parallel_map(thread, range(8), label="Small", rows=162))) == 1
    used = set(parallel_map(thread, range(8), label="Large", rows=100_000))
    assert (len(used) > 1) == (numba.get_num_threads() > 1)


SPIN = """
import numpy as np
from hothand._core.jit import kernel
from hothand._core.threads import parallel_map
@kernel
def spin(n):
    x = 0.5
    for _ in range(n):
        x = 3.9 * x * (1 - x)
    return np.full(1, x), np.full(1, x)
spin(1)
def announce_and_spin(n):
    print(flush=True)
    while True:
        spin(n)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send one process a Ctrl-C.")
@pytest.mark.parametrize(
    "work",
    ["announce_and_spin(10**8)", "parallel_map(announce_and_spin, [10**14], label='Days')"],
    ids=["between kernels", "inside an endless one"],
)
def test_ctrl_c_is_a_keyboard_interrupt_and_ends_the_process(work):
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", handler + SPIN + work]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1].decode()
        finally:
            process.kill()
    assert errors.splitlines()[-1] == "KeyboardInterrupt"
    assert "SystemError" not in errors
