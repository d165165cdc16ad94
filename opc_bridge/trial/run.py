"""One trial: a look at the engine, then each scenario in a company of its own, until one fails."""

import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from opc_bridge.doctor.engine import EngineProbe, ProbeFailed
from opc_bridge.openopc.admission import admit
from opc_bridge.trial import candidate
from opc_bridge.trial.checks import Failed, check
from opc_bridge.trial.company import Company
from opc_bridge.trial.report import describe_company, write_report
from opc_bridge.trial.sandbox import Sandbox
from opc_bridge.trial.scenarios import SCENARIOS

FIRST_STEP = "Find what the bridge needs in the engine"


class TrialFailed(Exception):
    """The message names the step, the reason and the report."""


class Trial:
    """Setting `interrupted` ends it with a KeyboardInterrupt, at a point from which it can clean up."""

    def __init__(self, python: str, show: Callable[[str], None]) -> None:
        self.interrupted = threading.Event()
        self._python = python
        self._show = show
        self._steps = [FIRST_STEP, *SCENARIOS]
        self._report = {"Engine": "", "Steps": ""}

    def run(self) -> EngineProbe:
        """Returns the engine that passed. Raises ProbeFailed if there is none to try."""
        with tempfile.TemporaryDirectory(prefix="shadow-trial-") as scratch:
            try:
                return self._run_in(Path(scratch).resolve())
            finally:
                if self.interrupted.is_set():
                    raise KeyboardInterrupt

    def _run_in(self, folder: Path) -> EngineProbe:
        # Modules are compiled once for all the steps, and not into the user's install.
        settings = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        with self._step(FIRST_STEP):
            python = candidate.locate(self._python)
            engine = candidate.examine(python, Sandbox(folder / "probe", **settings))
            self._report["Engine"] = f"{engine.path}\nVersion {engine.version}\nFingerprint {engine.fingerprint}"
            check(not engine.missing, f"The engine lacks {', '.join(engine.missing)}.")
        for number, (name, scenario) in enumerate(SCENARIOS.items()):
            with Company(folder / str(number), python, **settings) as company, self._step(name, company):
                company.interrupted = self.interrupted
                # Whatever the engine tries to fetch goes to the scripted model, which refuses it.
                company.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), company.llm.address)
                admit(engine.fingerprint, company.data)
                company.start_server()
                scenario(company)
        return engine

    @contextmanager
    def _step(self, name: str, company: Company | None = None) -> Iterator[None]:
        self._progress(f"[{self._steps.index(name) + 1}/{len(self._steps)}] {name} ... ")
        started = time.monotonic()

        def end(outcome: str) -> None:
            self._progress(f"{outcome} ({time.monotonic() - started:.0f} s)\n")

        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            # Ctrl-C also reaches the child processes, so their end is then no fault of the engine's.
            if self.interrupted.is_set() or isinstance(error, ProbeFailed | KeyboardInterrupt):
                end("stopped")
                raise
            end("FAILED")
            raise self._failure(name, error, company) from None
        end("passed")

    def _progress(self, text: str) -> None:
        self._report["Steps"] += text
        self._show(text)

    def _failure(self, step: str, error: BaseException, company: Company | None) -> TrialFailed:
        reason = (str(error) if isinstance(error, Failed) else f"{type(error).__name__}: {error}").partition("\n")[0]
        details = {"Failure": "".join(traceback.format_exception(error))} | (
            describe_company(company) if company else {}
        )
        report = write_report(self._report | details)
        return TrialFailed(f'The engine failed the step "{step}". {reason}\nThe report is in {report}')
