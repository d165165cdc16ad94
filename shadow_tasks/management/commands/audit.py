import re
import shutil
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.management import BaseCommand, CommandError, CommandParser

from shadow_tasks.audit import Action, chain, evidence, export, verify
from shadow_tasks.errors import Refused
from shadow_tasks.models import AuditEntry


def parse_head(text: str) -> tuple[int, str]:
    found = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())
    if not found:
        raise ArgumentTypeError("give the line that `audit head` printed: a number, a colon and 64 hex digits")
    return int(found[1]), found[2]


class Command(BaseCommand):
    help = "Check the audit trail, or take a copy of it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        jobs = parser.add_subparsers(dest="job", required=True)
        job = jobs.add_parser("verify", help="name everything that was tampered with; the exit status is 1 if any")
        job.add_argument("--head", type=parse_head, help="what `audit head` printed earlier")
        jobs.add_parser("head", help="print the newest entry's number and hash, to keep somewhere else")
        job = jobs.add_parser("export", help="write every entry")
        job.add_argument("--format", choices=export.WRITERS, help="default: csv for a .csv file, else jsonl")
        job.add_argument("-o", "--output", type=Path, help="a new file (default: standard output)")
        job = jobs.add_parser("bundle", help="write the evidence of one task, or of a run, as a ZIP archive")
        subject = job.add_mutually_exclusive_group(required=True)
        subject.add_argument("task_id", nargs="?")
        subject.add_argument("--run", metavar="RUN_ID", help="every task of this run")
        job.add_argument(
            "-o", "--output", type=Path, help="a new file (default: evidence-TASK_ID.zip or evidence-run-RUN_ID.zip)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            match options["job"]:
                case "verify":
                    self.verify(options["head"])
                case "head":
                    self.stdout.write("{}:{}".format(*chain.head()))
                case "export":
                    self.export(options["format"], options["output"])
                case "bundle" if options["run"] is not None:
                    self.run_bundle(options["run"].strip(), options["output"])
                case "bundle":
                    self.bundle(options["task_id"].strip(), options["output"])
        except Refused as error:
            raise CommandError(error.detail) from None
        except OSError as error:
            raise CommandError(str(error)) from None

    def verify(self, earlier_head: tuple[int, str] | None) -> None:
        number, digest = chain.head()
        found = 0
        for problem in verify.problems(earlier_head):
            found += 1
            self.stdout.write(problem)
        # Whoever can write to the database can also append an erasure, so a reader should know of each one.
        erasures = AuditEntry.objects.filter(action__in=[Action.TASK_ERASED, Action.ACCOUNT_ERASED]).order_by("id")
        for entry in erasures.iterator():
            by = f"account {entry.actor_id}" if entry.actor_id else "no account"
            what = f"task {entry.task_id}" if entry.task_id else f"an account's details, {entry.details}"
            self.stdout.write(f"Note: entry {entry.id} erased {what}, at {entry.created_at}, by {by}.")
        if found:
            raise CommandError(f"The audit trail has {found} problem{'s' * (found > 1)}.")
        self.stdout.write(f"The audit trail is intact: {number} entries, with the head {number}:{digest}")
        if earlier_head is None:
            self.stdout.write("A cut-off tail or a rewritten chain shows only against an earlier head: see --head.")

    def export(self, format: str | None, path: Path | None) -> None:
        format = format or ("csv" if path and path.suffix.lower() == ".csv" else "jsonl")
        if path is None:
            evidence.write_trail(actor=None, format=format, file=sys.stdout.buffer)
            return
        with self.new_file(path) as file:
            evidence.write_trail(actor=None, format=format, file=file)

    def bundle(self, task_id: str, path: Path | None) -> None:
        with (
            evidence.evidence_bundle(actor=None, task_id=task_id) as bundle,
            self.new_file(path or Path(f"evidence-{task_id}.zip")) as file,
        ):
            shutil.copyfileobj(bundle, file)

    def run_bundle(self, run_id: str, path: Path | None) -> None:
        with (
            evidence.run_evidence(actor=None, run_id=run_id) as bundle,
            self.new_file(path or Path(evidence.run_file_name(run_id))) as file,
        ):
            shutil.copyfileobj(bundle, file)

    @contextmanager
    def new_file(self, path: Path) -> Iterator[IO[bytes]]:
        """An earlier export is evidence, so none is overwritten. Half of one is not, so none is left."""
        file = path.open("xb")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink()
            raise
        self.stdout.write(f"Wrote {path}")
