"""A data folder with real processes around it, used as a user would use it."""

import os
import re
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

from opc_bridge.trial.checks import wait_for
from opc_bridge.trial.sandbox import Sandbox
from tests.support import services

ROOT = Path(__file__).resolve().parents[2]
PASSWORD = "correct horse battery"
SERVE = [sys.executable, "-c", "from shadowproject.cli import serve; serve()"]
BOOT = "from shadowproject.boot import boot; boot()\n"


class Install(Sandbox):
    home_name = ".opc"

    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self.server = None

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SHADOW_", "DJANGO_"))}
        return inherited | {"PYTHONPATH": str(ROOT)}

    def run(self, *command, stdin="", check=True):
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, encoding="utf-8", timeout=300
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def manage(self, *arguments, **options):
        return self.run(sys.executable, str(ROOT / "manage.py"), *arguments, **options)

    def python(self, code):
        """Run code with Django booted on this folder, and return what it prints."""
        return self.run(sys.executable, "-c", BOOT + textwrap.dedent(code)).stdout.strip()

    def adduser(self, name, *flags):
        self.manage("adduser", name, *flags, "--password-stdin", stdin=PASSWORD + "\n")

    def start(self, *command):
        """A background process. Its `output()` is what it has printed so far."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        process.output = lambda: log.read_text(encoding="utf-8", errors="replace")
        self.processes.append(process)
        return process

    def serve(self, *flags, port=0, command=SERVE):
        """Start a server. To restart on the same port, pass `port=install.port`."""
        self.server = server = self.start(*command, "--port", str(port), *flags)

        def announced():
            assert server.poll() is None, server.output()
            return re.search(r"listening on (http://\S+:(\d+))\n", server.output())

        found = wait_for(announced, 120)
        self.url, self.port = found[1], int(found[2])
        return self.url

    def client(self, username=None, password=PASSWORD, url=None):
        return super().client(username, password, url)

    def sql(self, statement, *params):
        if url := self.env.get("SHADOW_DATABASE_URL"):
            import psycopg

            with psycopg.connect(url) as database:
                cursor = database.execute(statement.replace("?", "%s"), params or None)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.data / "shadow.db", timeout=30)) as database, database:
            return database.execute(statement, params).fetchall()

    def stored_files(self):
        """The storage keys in use."""
        if prefix := self.env.get("SHADOW_S3_PREFIX"):
            pages = (
                services.s3_client().get_paginator("list_objects_v2").paginate(Bucket=services.BUCKET, Prefix=prefix)
            )
            return sorted(one["Key"].partition("/")[2] for page in pages for one in page.get("Contents", []))
        folder = self.data / "shadow_uploads"
        return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
