"""A company on the real engine, with timers in it, for the bridge's benchmarks."""

import math
import statistics
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.engine import harness
from tests.engine.harness import org
from tests.engine.harness.company import NO_ENGINE, OPC_PYTHON, Company

PROBES = Path(harness.__file__).with_name("probes.py")


@contextmanager
def office(folder=None):
    """A shadow `ceo` above a shadow `coo` and an AI `cmo`, waiting for the ceo to delegate."""
    if not OPC_PYTHON:
        sys.exit(NO_ENGINE)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, Company(scratch) as company:
        ceo = org.role("ceo", "owner", agent="shadow", manages=["coo", "cmo"])
        roles = [ceo, org.role("coo", "ceo", agent="shadow"), org.role("cmo", "ceo")]
        company.write_org(roles)
        company.llm.outputs["A"] = "The market is ready. " * 200
        company.start_engine(prelude=PROBES.read_text())
        company.launch()()
        yield company


def delegate(company, keys):
    """An AI writes A, and the ceo approves it. The coo then has one item for each key, all built on A."""
    parts = [{"role": "cmo", "title": org.title("A"), "brief": "Write ITEM<A>."}]
    parts += [{"role": "coo", "title": org.title(key), "brief": "Check it. " * 100, "after": [0]} for key in keys]
    company.submit(company.open_task(kind="delegate"), "Go.", outcome="delegate", delegations=parts)
    company.submit(company.open_task("A", kind="review"), "Fine.", outcome="approve")
    return [company.open_task(org.title(key), kind="work") for key in keys]


def p99(values):
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


def report(label, milliseconds, *, p99_under=None, median_under=None):
    """Print one row, and return whether it meets its target."""
    middle, tail = statistics.median(milliseconds), p99(milliseconds)
    met = tail < (p99_under or math.inf) and middle < (median_under or math.inf)
    target = f"p99 < {p99_under}" if p99_under else f"median < {median_under}" if median_under else ""
    verdict = target and f"{target} ms: {'met' if met else 'MISSED'}"
    print(f"{label:<48} n={len(milliseconds):<4} median {middle:7.1f} ms   p99 {tail:7.1f} ms   {verdict}", flush=True)
    return met
