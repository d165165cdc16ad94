"""Do the engine and the server share one database, and which results are waiting?"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from opc_bridge.contract import EngineRef
from opc_bridge.doctor.findings import Finding, note, ok, problem
from opc_bridge.openopc.database import EngineDatabase
from opc_bridge.openopc.records import OpenOpcRecords, databases_in
from opc_bridge.tasks.outbox import UNSETTLED
from shadow_tasks import links
from shadow_tasks.models import EngineHost, Status, Task
from shadow_tasks.tasks.engine import engine_is_online
from shadow_tasks.tasks.triage import count_tasks

MOST_LISTED = 20
SAME_SETTINGS = "Give the engine and the server the same OPC_HOME, SHADOW_DB_PATH and SHADOW_DATABASE_URL."
START_A_HOST = "Start `shadow-serve`, `opc ui` or `shadow-manage runengine` where you run `opc`."


def describe_database() -> str:
    if connection.vendor == "sqlite":
        return str(settings.SHADOW_DB_PATH)
    return "{NAME} on {HOST}".format(**connection.settings_dict)


def check_server() -> Iterator[Finding]:
    if Path(f"{settings.SHADOW_DB_PATH}.url").exists():
        yield ok(f"A server has used {describe_database()}. Links lead to {links.public_url()}.")
    elif connection.vendor == "sqlite":
        yield problem(f"No server has used {describe_database()}. Start `shadow-serve`. {SAME_SETTINGS}")
    else:
        yield note(f"No server on this machine has used {describe_database()}. Links lead to {links.public_url()}.")


def check_parks(home: Path, has_database: bool) -> Iterator[Finding]:
    """Each item that the engine has parked must have its task here."""
    named = settings.SHADOW_OPC_STORE_PATH
    paths = [Path(named).expanduser()] if named else databases_in(home)
    if not paths:
        yield note(f"OpenOPC has not run in {home} yet. If it runs elsewhere, set OPC_HOME.")
    for path in paths:
        try:
            database = EngineDatabase(path)
            survey, workspaces = database.survey(), () if database.is_empty() else database.workspaces()
        except sqlite3.Error as error:
            source = " (SHADOW_OPC_STORE_PATH)" if named else ""
            yield problem(f"Cannot read {path}{source} as an OpenOPC database: {error}.")
            continue
        for workspace in workspaces:
            if settings.SHADOW_DATA_DIR.resolve().is_relative_to(workspace.resolve()):
                yield problem(
                    f"A run works in {workspace}, where its AIs' file tools reach {settings.SHADOW_DATA_DIR}. "
                    "Move that folder out of it, and set SHADOW_DB_PATH."
                )
        keys = {ref.key for ref, _ in survey.parked}
        known = set(Task.objects.filter(key__in=keys).values_list("key", flat=True)) if has_database else set()
        if closed := Task.objects.filter(key__in=known).exclude(UNSETTLED).count() if known else 0:
            yield problem(
                f"{path}: {closed} parked items have tasks that are already closed. Was the engine's data restored? "
                f"A host offers their stored answers again. {START_A_HOST}"
            )
        for item in survey.bypassed:
            if not (has_database and Task.objects.filter(key=item.id, acknowledged_at__isnull=False).exists()):
                yield problem(f'{path}: "{item.title}" of role {item.role} was completed without a submission.')
        if unknown := len(keys - known):
            yield problem(f"{path}: {unknown} of {len(keys)} parked are not in {describe_database()}. {SAME_SETTINGS}")
        elif keys:
            yield ok(f"{path}: {len(keys)} parked, and the engine wrote each to this database.")
        else:
            yield ok(f"{path}: nothing is parked.")


def check_results(home: Path) -> Iterator[Finding]:
    hosts = [host for host in EngineHost.objects.filter(home=str(home.resolve())).order_by("id") if host.online]
    for host in hosts:
        yield ok(f"An engine is up: {host.label}, process {host.pid} on {host.machine}.")
        if host.problem:
            yield problem(f"It cannot check its runs, so it can raise no alarm about them. {host.problem}")
    if not hosts:
        yield note("No engine is up. Answers wait for `shadow-serve`, `opc ui`, `opc chat` or `runengine`.")

    due = Task.objects.filter(engine_due=True).order_by("updated_at")
    for task in due[:MOST_LISTED]:
        about = f'The result of "{task.title}" ({links.task_url(task.id)}) is waiting.'
        if not engine_is_online(task):
            folder = _home_of(task, home)
            yield problem(f"{about} No engine is up in {folder}. Start `shadow-serve` or `runengine` there.")
        elif task.status == Status.SUBMITTED and task.status_reason:
            yield problem(f"{about} {task.status_reason}")
        else:
            yield note(f"{about} An engine is about to take it, or a short `opc` command is still using its project.")
    if (waiting := due.count()) > MOST_LISTED:
        yield note(f"{waiting - MOST_LISTED} more results are waiting. The console lists them.")
    elif not waiting:
        yield ok("No result is waiting for an engine.")
    if in_review := count_tasks(status=Status.IN_REVIEW):
        yield note(f"Waiting for a second person's approval, before the engine may have them: {in_review}.")
    if failed := count_tasks(status=Status.FAILED):
        yield problem(f"Failed by workers, and waiting for staff to retry, assign or cancel them: {failed}.")


def _home_of(task: Task, home: Path) -> str:
    """The task's own record is out of date if the folder has moved since a host was last up."""
    with suppress(TypeError, OSError):
        if OpenOpcRecords(home).states_of([EngineRef.from_json(task.engine_ref)]):
            return str(home)
    return task.engine_home
