"""The file that a failed trial leaves. It is made only of what happened in the throwaway folder."""

import platform
import re
import sqlite3
import tempfile
from pathlib import Path

import httpx

from opc_bridge.openopc.schema import Sql
from opc_bridge.trial.company import Company
from shadow_tasks import __version__

LOG_CHARACTERS = 40_000
COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def describe_board(company: Company) -> str:
    try:
        return "\n".join(" | ".join(map(str, row.values())) for row in company.engine_sql(Sql.BOARD))
    except sqlite3.Error as error:
        return f"Unreadable: {error}"


def describe_company(company: Company) -> dict[str, str]:
    return {
        "The engine's work items": describe_board(company),
        "The person's tasks": _describe_tasks(company),
        "The model's turns": "\n".join(
            f"{call.role} {call.action} {call.item}" for call in company.llm.calls if call.role
        ),
        "The engine's replies": "\n\n".join(
            str(event.get("error") or event["value"]) for event in company.events("reply")
        ),
        "The engine's log": company.read("engine.log")[-LOG_CHARACTERS:],
        "The server's log": company.read("server.log")[-LOG_CHARACTERS:],
    }


def write_report(sections: dict[str, str]) -> Path:
    machine = f"OpenOPC Shadow {__version__}, Python {platform.python_version()}, {platform.platform()}"
    text = "\n".join(f"== {title} ==\n{body.strip()}\n" for title, body in {"Machine": machine, **sections}.items())
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", errors="replace", prefix="shadow-trial-report-", suffix=".txt", delete=False
    ) as file:
        file.write(COLOURS.sub("", text))
    return Path(file.name)


def _describe_tasks(company: Company) -> str:
    if not company.clients:
        return "Not read: the step failed before the person signed in."
    try:
        tasks = [company.task(task) for task in company.tasks()]
    except httpx.HTTPError as error:
        return f"Unreadable: {error}"
    fields = ("title", "kind", "round", "status", "status_reason")
    return "\n".join(" | ".join(str(task[field]) for field in fields) for task in tasks)
