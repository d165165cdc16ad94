"""Whether the server can do its work, found out by writing to the database and the storage."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Literal

from django.db import Error, connection
from django.db.models import Sum
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from artifacts.uploads import Upload, describe
from shadow_tasks import __version__
from shadow_tasks.api.base import PublicView, Shape
from shadow_tasks.api.exceptions import as_refusal
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Unavailable
from shadow_tasks.models import Status, TaskCount
from shadow_tasks.tasks.files import stored

# The route is public, so callers share one probe, and its result, for this long.
FRESH_SECONDS = 2
PATIENCE_SECONDS = 3
NO_ANSWER = f"error: no answer within {PATIENCE_SECONDS} seconds"


@dataclass(slots=True)
class HealthReport(Shape):
    status: Literal["ok", "error"]
    db: str
    storage: str
    pending_tasks: int | None
    version: str


class Probe:
    """Runs on its own thread, so that a lock or a hung bucket is reported rather than waited for."""

    def __init__(self) -> None:
        self.report = HealthReport("error", NO_ANSWER, "not checked", None, __version__)
        self.started = time.monotonic()
        self.finished: Future[float] = Future()
        threading.Thread(target=self._run, name="shadow-health", daemon=True).start()

    def _run(self) -> None:
        report, upload = self.report, Upload("health", BytesIO(b"probe"))
        try:
            with closing(connection):
                pending = TaskCount.objects.filter(status=Status.PENDING)
                report.pending_tasks = pending.aggregate(total=Sum("tasks", default=0))["total"]
                with writing():
                    report.db, report.storage = "connected", NO_ANSWER
                with stored([describe(upload)], [upload]):  # Never attached, so it is removed again.
                    pass
            report.status, report.storage = "ok", "writable"
        except (Error, Unavailable, OSError) as error:
            refusal = as_refusal(error)
            if refusal and refusal.code == "storage":
                report.storage = f"error: {refusal.detail}"
            else:
                report.db, report.storage = (
                    f"error: {refusal.detail if refusal else type(error).__name__}",
                    "not checked",
                )
        finally:
            self.finished.set_result(time.monotonic())

    @property
    def stale(self) -> bool:
        return self.finished.done() and time.monotonic() > self.finished.result() + FRESH_SECONDS


class Health(PublicView):
    probe: Probe | None = None
    starting = threading.Lock()

    @extend_schema(responses={200: HealthReport, 503: HealthReport})
    def get(self, request: Request) -> Response:
        """200 if the database and the file storage both take writes, and otherwise 503 with the cause."""
        with Health.starting:
            if Health.probe is None or Health.probe.stale:
                Health.probe = Probe()
            probe = Health.probe
        wait([probe.finished], timeout=max(0, probe.started + PATIENCE_SECONDS - time.monotonic()))
        report = replace(probe.report)
        return Response(report, 200 if report.status == "ok" else 503)
