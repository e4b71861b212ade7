"""The command's processes share out the cores, so NumPy starts no threads in them."""

import os
import subprocess
import sys

PROGRAM = """
import skimcoat.app.cli.main, numpy, threadpoolctl
print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""


def test_numpy_has_one_thread():
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True) == "{1}\n"
