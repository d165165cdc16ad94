"""Accounts and tasks for tests that run Django in their own process."""

import time
import uuid
from datetime import timedelta
from io import BytesIO

from django.utils import timezone
from rest_framework.test import APIClient

from artifacts.uploads import Upload
from shadow_tasks.accounts import tokens
from shadow_tasks.accounts.accounts import RoleGrant, create_account
from shadow_tasks.models import SignIn
from shadow_tasks.signoffs.terms import Terms
from shadow_tasks.tasks import claims, submitting
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.parking import Ancestor, WorkRequest, park
from tests.support.install import PASSWORD


def account(username, *roles, project="", reviewer=False, **options):
    grants = [RoleGrant(role, project, reviewer) for role in roles]
    return create_account(actor=None, username=username, password=PASSWORD, grants=grants, **options)


def work(**fields):
    defaults = {"key": str(uuid.uuid4()), "turn": "1", "title": "Sign off", "role": "legal", "brief": "Read the terms."}
    return WorkRequest(**{"engine_home": "/engine", **defaults, **fields})


def parked(**fields):
    return park([work(**fields)])[0]


def upload(name="opinion.txt", content=b"fine"):
    return Upload(name, BytesIO(content))


def answered(task, author, text="Approved.", **fields):
    """Claim and submit. Returns the submission, and refreshes the task."""
    claims.claim(actor=author, task_id=task.id)
    _, submission = submitting.submit(actor=author, task_id=task.id, answer=Answer(text=text, **fields))
    task.refresh_from_db()
    return submission


def draft(text="Launch on Monday.", **fields):
    """An AI's work, which a sign-off can send back."""
    return Ancestor("The press release", "writer", text, **{"item_id": "draft", "returnable": True, **fields})


def written_by(author, role="legal", **fields):
    """Work that this account has delivered, for another task to build on."""
    submission = answered(parked(role=role), author, "My own words.")
    return Ancestor("The opinion", role, submission_id=submission.id, **{"item_id": "opinion", **fields})


def sign_off(approvals=1, named=(), machines=False, **fields):
    terms = Terms(approvals, frozenset(one.id for one in named), machines)
    return parked(**{"kind": "sign_off", "terms": terms, "ancestors": [draft()], **fields})


def decided(task, signer, outcome="approve", text="", **fields):
    """A signer's decision on the present round, with no claim. Returns the submission, and refreshes the task."""
    task.refresh_from_db()
    answer = Answer(text=text, outcome=outcome, **fields)
    _, submission = submitting.submit(actor=signer, task_id=task.id, answer=answer, round=task.round)
    task.refresh_from_db()
    return submission


def api(who):
    """A REST client that is signed in as this account."""
    sign_in = SignIn.objects.create(account=who, expires_at=timezone.now() + timedelta(hours=1))
    token = tokens.sign("access", who.id, sign_in.id, time.time() + 3600)
    return APIClient(headers={"Authorization": f"Bearer {token}"})
