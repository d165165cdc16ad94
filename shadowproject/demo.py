"""`shadow-serve --demo`: the real server and a simulated company, in a folder that is thrown away."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from shadowproject import config
from shadowproject.boot import boot
from shadowproject.server import start_server_in_thread

CONTRACTOR, SECOND_SIGNER, ADMINISTRATOR = "contractor", "counsel", "admin"
# The demo must never reach the database, bucket or mail server of a real install.
UNSET = ("SHADOW_DATABASE_URL", "SHADOW_S3_BUCKET", "SHADOW_EMAIL_URL", "SHADOW_PUBLIC_URL", "SHADOW_JWT_SECRET")


@dataclass(frozen=True)
class Demo:
    url: str
    password: str
    finished: Event


@contextmanager
def run_demo() -> Iterator[Demo]:
    with TemporaryDirectory(prefix="shadow-demo-", ignore_cleanup_errors=True) as folder:
        config.override(
            SHADOW_DEMO="1",
            SHADOW_DB_PATH=Path(folder, "shadow.db"),
            SHADOW_UPLOAD_DIR=Path(folder, "shadow_uploads"),
            **dict.fromkeys(UNSET, ""),
        )
        boot()

        from opc_bridge.simulated.demo import DESIGNER, PUBLISHER, SIGNER, company_running
        from shadow_tasks.accounts.accounts import RoleGrant, create_account
        from shadow_tasks.signoffs.gates import add_gate

        password = secrets.token_hex(6)
        create_account(actor=None, username=ADMINISTRATOR, password=password, admin=True)
        create_account(actor=None, username=CONTRACTOR, password=password, grants=map(RoleGrant, [SIGNER, DESIGNER]))
        create_account(actor=None, username=SECOND_SIGNER, password=password, grants=[RoleGrant(SIGNER)])
        add_gate(actor=None, signer=SIGNER, before=PUBLISHER, approvals=2)
        with start_server_in_thread() as server:
            print(
                "\nDEMO: the company is simulated, and its data is deleted on exit (Ctrl-C).\n"
                f"  Portal    {server.url}/             username {CONTRACTOR} or {SECOND_SIGNER}\n"
                f"  Admin     {server.url}/admin/       username {ADMINISTRATOR}\n"
                f"  API docs  {server.url}/api/v1/docs\n"
                f"  Password  {password}\n\n"
                "An AI has drafted terms, and two people must approve them before they are published.\n"
                f"  1. As {CONTRACTOR}, request changes. The AI redrafts, and the task shows the difference.\n"
                f"  2. Approve the new draft, first as {CONTRACTOR} and then as {SECOND_SIGNER}.\n"
                f"  3. As {CONTRACTOR}, deliver the banner. The owner's delivery then appears here.\n",
                flush=True,
            )
            with company_running(Path(folder)) as finished:
                yield Demo(server.url, password, finished)
