"""Runs ours and the reference in turn, and prints the ratios. Needs REFERENCE_PYTHON and OPC_PYTHON."""

import argparse
import subprocess
import sys

BESIDE_THE_REFERENCE = ["park", "rest", "memory", "workers"]
OUR_OWN = ["scale", "large_inputs", "engine", "checking", "resuming", "sockets", "console", "audit", "soak"]

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("--all", action="store_true", help=f"also run: {', '.join(OUR_OWN)}")
failed = []
for name in BESIDE_THE_REFERENCE + (OUR_OWN if parser.parse_args().all else []):
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"\nFailed, or missed a target: {', '.join(failed)}" if failed else 0)
