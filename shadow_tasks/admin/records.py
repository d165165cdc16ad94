"""What can only be read: submissions, their files, and the audit trail."""

from typing import Any

import orjson
from django.contrib import admin
from django.contrib.admin.views.main import SEARCH_VAR
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.template.defaultfilters import filesizeformat
from django.urls import path, reverse
from django.utils.dateparse import parse_datetime
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_GET

from artifacts.models import CorporateArtifact
from shadow_tasks import audit
from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, choice, link_to, url_of
from shadow_tasks.admin.operations import actor_of
from shadow_tasks.admin.task_page import ACTIONS
from shadow_tasks.admin.tasks import account_filter
from shadow_tasks.audit import Action, evidence
from shadow_tasks.models import Account, AccountKind, AuditEntry, Submission, Task
from shadow_tasks.tasks import files
from shadow_tasks.tasks.files import get_attachment


def digest(value: str) -> str:
    return format_html('<code title="{}">{}…</code>', value, value[:12])


class Submissions(Records):
    shows = Submission
    title = "Submissions"
    introduction = "Every answer ever handed in, including those that were sent back or came late."
    list_display = ["for_task", "round", "outcome", "written_by", "author_kind", "decision", "handed_in", "text_hash"]
    list_filter = [account_filter("Author", "author"), choice("Written by", "author_kind", lambda: AccountKind.choices)]
    ordering = ["-created_at"]
    sortable_by = ["handed_in"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Submission]:
        return super().get_queryset(request).defer("text").prefetch_related("task", "author", "review__reviewer")

    @admin.display(description="Task")
    def for_task(self, submission: Submission) -> str:
        return format_html('<a href="{}#s-{}">{}</a>', url_of(submission.task), submission.id, submission.task)

    @admin.display(description="Author")
    def written_by(self, submission: Submission) -> str | None:
        return link_to(submission.author)

    @admin.display(description="Decision")
    def decision(self, submission: Submission) -> str | None:
        if review := getattr(submission, "review", None):
            return f"{'Approved' if review.approved else 'Sent back'} by {review.reviewer}"
        return "Late: not used" if submission.late else None

    @admin.display(ordering="created_at")
    def handed_in(self, submission: Submission) -> str | None:
        return display.relative(submission.created_at)

    @admin.display(description="Text SHA-256")
    def text_hash(self, submission: Submission) -> str:
        return digest(submission.text_sha256)


class Files(Records):
    shows = CorporateArtifact
    title = "Files"
    introduction = "Each download is recorded."
    list_display = ["file", "size", "for_task", "stored", "file_hash"]
    ordering = ["-created_at"]
    search_fields = ["original_filename", "=sha256_hash"]
    search_help_text = "File name or SHA-256"

    def get_queryset(self, request: HttpRequest) -> QuerySet[CorporateArtifact]:
        return super().get_queryset(request).prefetch_related("attachment__task")

    def get_urls(self) -> list[Any]:
        download = self.admin_site.admin_view(require_GET(self.download))
        return [path("<slug:artifact_id>/download/", download, name="download"), *super().get_urls()]

    def download(self, request: HttpRequest, artifact_id: str) -> FileResponse:
        return files.download(actor=actor_of(request), attachment=get_attachment(actor_of(request), artifact_id))

    def file(self, file: CorporateArtifact) -> str:
        return format_html('<a href="{}">{}</a>', reverse("admin:download", args=[file.id]), file)

    def size(self, file: CorporateArtifact) -> str:
        return filesizeformat(file.file_size_bytes)

    @admin.display(description="Task")
    def for_task(self, file: CorporateArtifact) -> str | None:
        return link_to(file.attachment.task)

    @admin.display(ordering="created_at")
    def stored(self, file: CorporateArtifact) -> str | None:
        return display.relative(file.created_at)

    @admin.display(description="SHA-256")
    def file_hash(self, file: CorporateArtifact) -> str:
        return digest(file.sha256_hash)


class AuditTrail(Records):
    shows = AuditEntry
    title = "Audit trail"
    introduction = "One hash chain, which nobody can edit here. To check it, run: shadow-manage audit verify"
    list_display = ["number", "when", "what", "who", "subject", "recorded", "entry_hash"]
    list_filter = [
        choice("Action", "action", lambda: sorted((value, label.capitalize()) for value, label in Action.choices)),
        account_filter("Actor", "actor_id"),
    ]
    ordering = ["-id"]
    search_fields = ["task_id"]
    search_help_text = "Task id"

    def get_urls(self) -> list[Any]:
        export = self.admin_site.admin_view(require_GET(self.export))
        return [path("export.<slug:format>", export, name="export"), *super().get_urls()]

    def export(self, request: HttpRequest, format: str) -> FileResponse:
        trail = evidence.export_trail(actor=actor_of(request), format=format)
        return FileResponse(trail, as_attachment=True, filename=f"audit.{format}")

    def shortcuts(self, request: HttpRequest) -> list[tuple[str, str]]:
        formats = {"csv": "Export all as CSV", "jsonl": "Export all as JSON Lines"}
        return [(label, reverse("admin:export", args=[name])) for name, label in formats.items()]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        return queryset.filter(task_id=search_term.strip()) if search_term.strip() else queryset, False

    def known_count(self, request: HttpRequest) -> int | None:
        return None if any(request.GET.get(name) for name in (SEARCH_VAR, "action", "actor_id")) else audit.head()[0]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Entries outlive what they name, so they hold plain ids, which are looked up here for the whole page."""
        listing: Any = super().get_changelist_instance(request)
        entries = listing.result_list = list(listing.result_list)
        for entry in entries:
            entry.facts = orjson.loads(entry.details)
        named = [one for entry in entries for one in (entry.actor_id, entry.facts.get("account"))]
        accounts, tasks = Account.objects.in_bulk(named), Task.objects.in_bulk([entry.task_id for entry in entries])
        for entry in entries:
            entry.actor = accounts.get(entry.actor_id)
            entry.about = tasks.get(entry.task_id) or accounts.get(entry.facts.get("account"))
        return listing

    @admin.display(description="No.", ordering="id")
    def number(self, entry: AuditEntry) -> int:
        return entry.id

    def when(self, entry: AuditEntry) -> str:
        moment = parse_datetime(entry.created_at)
        return format_html("<time>{}</time>", display.exact(moment) if moment else entry.created_at)

    @admin.display(description="Action")
    def what(self, entry: AuditEntry) -> str:
        return ACTIONS.get(entry.action, entry.action).capitalize()

    @admin.display(description="Actor")
    def who(self, entry: Any) -> str | None:
        return link_to(entry.actor) or entry.actor_id or None

    def subject(self, entry: Any) -> str | None:
        return link_to(entry.about) or entry.facts.get("role")

    @admin.display(description="Details")
    def recorded(self, entry: Any) -> str | None:
        if not entry.facts:
            return None
        facts = format_html_join("", "<div>{}: <code>{}</code></div>", entry.facts.items())
        return format_html("<details><summary>Show</summary>{}</details>", facts)

    @admin.display(description="Hash")
    def entry_hash(self, entry: AuditEntry) -> str:
        return digest(entry.hash)
