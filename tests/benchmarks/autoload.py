"""What the hook costs a Python program that never imports the engine: `python -m tests.benchmarks.autoload`.

It times the line in openopc_shadow.pth, in new interpreters that have their bytecode cached.
"""

import os
import statistics
import subprocess
import sys
import tempfile

from tests.support.install import ROOT

STARTS = 40
TARGET_MS = 1.0


def main():
    line = (ROOT / "openopc_shadow.pth").read_text().strip()
    code = f"import os, time\nstart = time.perf_counter()\nexec({line!r})\nprint(time.perf_counter() - start)"
    with tempfile.TemporaryDirectory() as cache:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "SHADOW_"))}
        env |= {"PYTHONPYCACHEPREFIX": cache}
        command = [sys.executable, "-S", "-c", code]  # -S, or an installed copy of the hook would run first.
        times = [float(subprocess.check_output(command, cwd=ROOT, env=env)) * 1000 for _ in range(STARTS + 1)]
    median = statistics.median(times[1:])
    print(f"Hook: median {median:.2f} ms over {STARTS} starts (target {TARGET_MS} ms); {times[0]:.2f} ms uncached")
    return median > TARGET_MS


if __name__ == "__main__":
    sys.exit(main())
