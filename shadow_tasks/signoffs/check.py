"""The one question that is asked before any turn, and before the final delivery: may this run, on these inputs?"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic

from shadow_tasks.signoffs.plan import Item, Plan, Stage
from shadow_tasks.signoffs.standing import Standing, State
from shadow_tasks.signoffs.terms import DELIVERY, Rule, gate_key


@dataclass
class Verdict:
    """Yes, unless it is refused or waits. Each list holds the keys of tasks, or the ids of items."""

    refused_by: list[str] = field(default_factory=list)
    waits_for: list[str] = field(default_factory=list)
    relies_on: list[str] = field(default_factory=list)
    # What must be done before the wait can end.
    reopen: list[str] = field(default_factory=list)  # Shadow items whose answer no longer holds.
    send_back: dict[str, str] = field(default_factory=dict)  # Items, each with the task that asks for changes.
    ask: list[Rule] = field(default_factory=list)

    @property
    def waits(self) -> bool:
        return bool(self.waits_for) and not self.refused_by

    @property
    def only_waits(self) -> bool:
        return self.waits and not (self.reopen or self.send_back or self.ask)


@dataclass(frozen=True)
class Situation(Generic[Item]):
    """One run at one moment."""

    plan: Plan[Item]
    gates: Sequence[Rule]
    standings: Mapping[str, Standing]
    file_digest: Callable[[str], str]  # Of a file in the workspace. Empty if it is not there.

    def check(self, item: Item) -> Verdict:
        verdict = Verdict()
        if not item.has_draft and not item.review_of:
            self._require_upstream(item, verdict)
        if item.is_shadow and not item.has_draft and (own := self.standings.get(item.id)):
            self._send_back(own, item, verdict)
        if gates := self.gates_before(item):
            self._require_gates(item, gates, verdict)
        return verdict

    def gates_before(self, item: Item) -> list[Rule]:
        """The strictest first, so that its sign-off can stand for the same signer's other gates."""
        if item.has_draft and not self.is_final(item):
            return []
        before = DELIVERY if item.has_draft else item.role
        gates = (gate for gate in self.gates if gate.before == before)
        return sorted(gates, key=lambda gate: (gate.terms.strictness, gate.id), reverse=True)

    def is_final(self, item: Item) -> bool:
        """Whether the result of its turn is the run's delivery, and not a word on the way."""
        return item.delivers and not any(map(self.plan.is_coming, self.plan.read_by(item)))

    def subject(self, item: Item) -> dict[str, str]:
        """The version of each piece of work that the item's turn, or its final delivery, uses."""
        pieces = [*self.plan.read_by(item), *[item] * item.has_draft]
        return {piece.id: self.plan.version(piece.id, item) for piece in pieces}

    def is_outdated(self, standing: Standing, item: Item | None = None) -> bool:
        """Whether its holder would now be shown something else. `item` is the one that it was asked for.

        A file that has gone misleads nobody: those who go ahead get the copy that was shown.
        """
        shown = standing.shown
        return (
            any(self.plan.version(one, item) != version for one, version in shown.versions.items())
            or any(self.file_digest(path) not in (digest, "") for path, digest in shown.files.items())
            or (item is not None and standing.is_bound and not self._was_shown_all(standing, item))
        )

    def _was_shown_all(self, standing: Standing, item: Item) -> bool:
        """A manager can put more work behind an item after its holder has been asked."""
        finished = {one.id for one in self.plan.upstream(item) if self.plan.version(one.id)}
        return finished - self._decisions <= standing.shown.versions.keys()

    @cached_property
    def _decisions(self) -> set[str]:
        return {key for key, one in self.standings.items() if one.is_sign_off}

    def _require_upstream(self, item: Item, verdict: Verdict) -> None:
        # A holder who was told that this waits for them is not left out by a later edit of the plan.
        promised = [one.key for one in self.standings.values() if item.id in one.holds_back]
        upstream = self.plan.upstream(item, also=promised)
        shown_whole = item.is_shadow or self.gates_before(item)
        for source in upstream:
            if self.plan.is_coming(source):
                if source.is_shadow or shown_whole:
                    verdict.waits_for.append(source.id)
            elif source.is_shadow:
                self._require_answer(source, upstream, verdict)

    def _require_answer(self, source: Item, upstream: list[Item], verdict: Verdict) -> None:
        standing = self.standings.get(source.id)
        holds = standing is not None and standing.allows and not self.is_outdated(standing, source)
        if source.stage == Stage.APPROVED and not source.deleted and not holds:
            verdict.reopen.append(source.id)
            verdict.waits_for.append(source.id)
        elif holds and (source.stage == Stage.APPROVED or source.deleted):
            verdict.relies_on.append(source.id)
        elif source.deleted and standing is None:
            return  # It was taken out of the plan before anyone was asked.
        elif not any(self._asks_again(later, source) for later in upstream):
            verdict.refused_by.append(source.id)

    def _asks_again(self, later: Item, ended: Item) -> bool:
        """Whether `later` puts the matter to the same role afresh. The work then hangs on that answer."""
        if not later.is_shadow or later.deleted or later.role != ended.role or later.id == ended.id:
            return False
        standing = self.standings.get(ended.id)
        return later.created_at > (standing.changed_at if standing else ended.created_at)

    def _send_back(self, standing: Standing, item: Item, verdict: Verdict) -> None:
        """Once a piece has been reopened its version is another, so asking twice sends nothing back twice."""
        if standing.state == State.CHANGES_REQUESTED and not item.review_of:
            for piece in standing.send_back:
                version = self.plan.version(piece, item)
                if version and version == standing.shown.versions.get(piece):
                    verdict.send_back[piece] = standing.key
                    verdict.waits_for.append(piece)

    def _require_gates(self, item: Item, gates: list[Rule], verdict: Verdict) -> None:
        subject, ready, awaited = self.subject(item), not verdict.waits_for, set()
        for gate in gates:
            key = gate_key(item.id, gate.id)
            own = self.standings.get(key)
            if own:
                self._send_back(own, item, verdict)
            state = own.state if own and self._shows(own, item, subject) else State.VOID
            if own and own.state == State.STALLED:
                state = State.OPEN
            # A review's turn passes the request on as its own verdict. With nothing to send back, the manager gets it.
            passed_on = state == State.CHANGES_REQUESTED and own and (item.review_of or not own.send_back)
            if state == State.REFUSED or passed_on:
                verdict.refused_by.append(key)
            elif state in (State.OPEN, State.CHANGES_REQUESTED):
                verdict.waits_for.append(key)
                awaited.add(gate.signer)
            elif given := self._approval_for(gate, item, subject):
                verdict.relies_on += [given.key] if given.key not in verdict.relies_on else []
            else:
                verdict.waits_for.append(key)
                if ready and gate.signer not in awaited:
                    verdict.ask.append(gate)
                    awaited.add(gate.signer)
        if verdict.send_back:
            verdict.ask.clear()

    def _approval_for(self, gate: Rule, item: Item, subject: dict[str, str]) -> Standing | None:
        """A sign-off of the plan counts as well as one that a gate opened, if it showed as much."""
        for standing in self.standings.values():
            if not (standing.is_sign_off and standing.allows and standing.role == gate.signer):
                continue
            planned = standing.key in subject and self.plan.version(standing.key)
            if not (planned or standing.key.startswith(gate_key(item.id, ""))):
                continue
            enough = standing.state == State.WAIVED or gate.terms.met_by(standing.approvers)
            if enough and self._shows(standing, item, subject):
                return standing
        return None

    def _shows(self, standing: Standing, item: Item, subject: dict[str, str]) -> bool:
        """Whether its signers saw this assignment and all that it builds on, other sign-offs apart."""
        return (
            standing.shown.assignments.get(item.id) == item.assignment_digest
            and subject.keys() - self._decisions <= standing.shown.versions.keys()
            and not self.is_outdated(standing, item)
        )
