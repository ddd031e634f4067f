"""Time and memory of whole processes, on one thread. Linux only."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    peak_gb: float


def run_python(*arguments: object, folder: Path | None = None) -> Usage:
    """It runs in `folder`, where any package comes before the installed one."""
    # A process starts with its parent's peak memory, so this small script is made the parent.
    command = [sys.executable, "-P", __file__, *map(str, arguments)]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    return Usage(*json.loads(subprocess.check_output(command, env=env, cwd=folder)))


if __name__ == "__main__":
    subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps(Usage(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)))
