"""A made-up company with a task in every state. `build()` runs in a process with Django booted."""

import json
from datetime import timedelta

from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.accounts import account_links
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Role, Task
from shadow_tasks.signoffs.terms import Terms
from shadow_tasks.tasks import claims, ending, engine, messages, reviewing, submitting
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast

BRIEF = """## Company goal

Launch a monthly coffee subscription by the first of March.

## Assignment

Read the draft terms, and say whether we may publish them in Germany and France.

## Acceptance criteria

- Covers the notice period and price changes
- Gives the wording of each change
"""
TERMS = """The subscription renews each month. Customers may cancel with **60 days'** notice.

| Plan | Bags | Price |
|---|--:|--:|
| Solo | 1 | €14 |
| Duo | 2 | €26 |
"""
OPINION = "We can publish, with **two changes**:\n\n1. Cut the notice period to 30 days.\n2. Announce price changes."
RETURNABLE = {"item_id": "terms", "returnable": True}
DEPENDANTS = {
    "announce": {"title": "Write the announcement", "role": "writer"},
    "publish": {"title": "Publish the checkout page", "role": "engineer"},
}
QUEUE = [
    ("Check the supplier contract for the roastery", "legal_counsel", 1, -3),
    ("Design the launch banner", "designer", 3, 20),
    ("审核中国市场的隐私政策", "legal_counsel", 5, None),
    ("Clear the name Morning Post for use as a trade mark in the EU, the UK and Switzerland", "legal_counsel", 5, 96),
    ("Draw three label ideas for the winter blend", "designer", 5, None),
    ("Update the cookie notice", "legal_counsel", 8, None),
]


def build():
    now = timezone.now()
    lawyer = cast.account("lawyer", "legal_counsel", "designer", "translator", reviewer=True, display_name="Lawyer")
    colleague = cast.account("colleague", "legal_counsel", display_name="Colleague")
    staff = cast.account("staff", staff=True, display_name="Operations")
    machine = cast.account("gpu-1", "translator", machine=True)
    Role.objects.filter(name="translator").update(review_policy="all")

    def parked(title, holder=None, **fields):
        task = cast.parked(**{"title": title, "role": "legal_counsel", "project": "coffee", "brief": BRIEF, **fields})
        return claims.claim(actor=holder, task_id=task.id) if holder else task

    for number, (title, role, priority, hours) in enumerate(QUEUE):
        task = parked(title, role=role, priority=priority, project="wholesale" if number % 3 == 2 else "coffee")
        deadline = hours and now + timedelta(hours=hours)
        Task.objects.filter(id=task.id).update(deadline=deadline, parked_at=now - timedelta(hours=31 - 6 * number))

    context = {
        "ancestors": [
            Ancestor("Research the market", "analyst", "Rivals ask for 14 to 30 days' notice.", direct=False),
            Ancestor("Draft the subscription terms", "writer", TERMS, pending_files=["prices.csv"], **RETURNABLE),
        ],
        "dependants": DEPENDANTS,
    }
    tasks = {
        "open": parked("Review the returns policy", **context),
        "held": parked("Advise on the subscription terms", lawyer, priority=3, **context),
        "taken": parked("Register the gift card scheme", colleague),
        "judging": parked("Review: the subscription terms", lawyer, kind="review", ancestors=context["ancestors"][1:]),
        "managing": parked(
            "Plan the legal work for the launch",
            lawyer,
            kind="delegate",
            reports=[{"role": "paralegal", "name": "Paralegal"}, {"role": "privacy", "name": "Privacy officer"}],
        ),
    }
    for name in ("open", "held", "judging"):
        upload = cast.upload("prices.csv", b"plan,bags,price\nSolo,1,14\nDuo,2,26\n")
        engine.attach_upstream_files(upstream_id=tasks[name].upstream.get(direct=True).id, uploads=[upload])
    messages.post_message(actor=lawyer, task_id=tasks["held"].id, text="Is Austria part of the launch?")
    messages.post_message(actor=staff, task_id=tasks["held"].id, text="Not yet. Germany and France only.")

    for name, subject in {"waiting": "delivery", "resumed": "wholesale", "rework": "gift"}.items():
        tasks[name] = parked(f"Sign off the {subject} terms", key=name, **context)
        submission = cast.answered(tasks[name], lawyer, OPINION, files=[cast.upload("opinion.md", OPINION.encode())])
        if name != "waiting":
            engine.mark_taken(submission=submission)
    feedback = "Please give the exact wording for the price clause, and say how much warning customers need."
    parked("Sign off the gift terms", lawyer, key="rework", turn="2", feedback=feedback, **context)

    tasks["reviewing"] = parked("Translate the terms into French", role="translator")
    made_by = {"provenance": {"model": "small-model"}}
    first = cast.answered(tasks["reviewing"], machine, "L'abonnement se renouvelle.", **made_by)
    reviewing.review(actor=staff, task_id=first.task_id, submission_id=first.id, approve=False, comment="How often?")
    cast.answered(tasks["reviewing"], machine, "L'abonnement se renouvelle chaque mois.", **made_by)
    tasks["cancelled"] = parked("Check the radio advert", lawyer)
    ending.cancel(actor=staff, task_id=tasks["cancelled"].id, reason="The advert was dropped.")

    tasks |= sign_offs(lawyer, colleague)

    paths = {name: f"/tasks/{task.id}" for name, task in tasks.items()}
    paths["invite"] = "/invite#" + account_links.invite(actor=None, grants=[RoleGrant("legal_counsel")])
    paths["reset"] = "/reset#" + account_links.issue_reset(None, colleague)
    print(json.dumps(paths))


def sign_offs(lawyer, colleague):
    def asked(title, text=TERMS, prices=b"Solo,14", turn="1", **fields):
        draft = Ancestor("Draft the terms", "writer", text, files=[cast.upload("prices.csv", prices)], **RETURNABLE)
        banner = "Fresh beans, every month. [Cancel at any time](https://coffee.example/terms)."
        advert = Ancestor("Word the banner", "designer", banner, item_id="banner", returnable=True)
        brief = "Approve these for publication in Germany and France."
        fields |= {"role": "legal_counsel", "project": "coffee", "ancestors": [draft, advert], "dependants": DEPENDANTS}
        return cast.parked(kind="sign_off", key=title, title=title, turn=turn, brief=brief, **fields)

    def decided(task, signer, outcome, text="", **fields):
        answer = Answer(text=text, outcome=outcome, **fields)
        submitting.submit(actor=signer, task_id=task.id, answer=answer, round=task.round)
        return task

    title, both = "Sign off the subscription terms", Terms(2, frozenset({lawyer.id, colleague.id}))
    first = asked(title, terms=both)
    decided(first, lawyer, "request_changes", "The notice period may be 30 days at most.", send_back=["terms"])
    second = asked(title, TERMS.replace("60", "30").replace("€14", "€15"), b"Solo,15", turn="2", terms=both)
    rejected = decided(asked("Sign off the prize draw"), lawyer, "reject", "We have no licence for a lottery.")
    with writing():
        audit.record(audit.Action.WENT_AHEAD, None, rejected, note="Marketing began “Post the prize draw”.")
    return {
        "signing": decided(second, colleague, "approve"),
        "half-signed": decided(asked("Sign off the gift card terms", terms=Terms(2)), lawyer, "approve"),
        "not-named": asked("Sign off the loyalty scheme", terms=Terms(1, frozenset({colleague.id}))),
        "rejected": rejected,
    }
