"""GNU OpenMP spins only briefly in a process that has more of its threads than cores."""

import os
import subprocess
import sys

import pytest

from mice_allennlp.engines import spinning

# Torch is left out, for a quick start. The limit only ends a wait for ever.
PROGRAM = """
import os, runpy, sys, time, types, xllamacpp
sys.modules["torch"] = types.SimpleNamespace(get_num_threads=lambda: 2)
limit, count = runpy.run_path(sys.argv[1])["limit_spinning"], lambda: os.listdir("/proc/self/task")
before, end = len(count()), time.monotonic() + 60
limit(xllamacpp.xllamacpp.__file__), limit(xllamacpp.xllamacpp.__file__)
while before < len(count()) <= before + os.cpu_count() and time.monotonic() < end:
    time.sleep(0.01)
print(len(count()) - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it is for GNU OpenMP")
@pytest.mark.parametrize("chosen", [{}, {"OMP_WAIT_POLICY": "active"}, {"GOMP_SPINCOUNT": "9"}])
def test_more_threads_than_cores_are_kept_unless_the_user_chose_how_they_wait(chosen):
    command = [sys.executable, "-c", PROGRAM, spinning.__file__]
    done = subprocess.run(command, capture_output=True, text=True, env=chosen, check=True)
    assert int(done.stdout) == (0 if chosen else os.cpu_count() + 1)
