"""The long soak: 10,000 tasks, with `kill -9` at random."""

import argparse
import tempfile
import time

from tests.support import services
from tests.support.install import Install
from tests.support.soak import soak

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    flags, started = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, Install(folder, **services.settings_of_this_run()) as install:
        kills = soak(install, flags.tasks, flags.seed, seconds_between_kills=1)
    print(f"{flags.tasks} tasks in {time.monotonic() - started:.0f} s, all accounted for. Kills: {dict(kills)}")
