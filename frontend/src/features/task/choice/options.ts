/** The actions on offer, each named and with what it will do. */
import type { Ancestor, Outcome, Task } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import type { Words } from "@/lib/i18n";

export type Option = {
  outcome: Outcome;
  name: string;
  effect: string;
  /** The label of the button that sends it. */
  confirm: string;
  /** Why it cannot be chosen for now. */
  unavailable?: string;
};

export const authorOf = (piece: Ancestor) => (piece.outcome ? piece.author : roleName(piece.role));

const list = (names: string[], t: Words) => new Intl.ListFormat(t.locale).format(names);
const sentences = (t: Words, ...parts: (string | false)[]) => parts.filter(Boolean).join(t.common.betweenSentences);

function waitingOn({ dependants }: Task, t: Words): string {
  const names = dependants.map((one) => t.choice.item(one.title, roleName(one.role)));
  return list(names, t);
}

function goingBack(pieces: Ancestor[], t: Words): string {
  const names = pieces.map((piece) => t.choice.toAuthor(piece.title, authorOf(piece)));
  return pieces.length > 0 ? t.choice.goesBack(list(names, t)) : t.choice.pickPieces;
}

/** `pieces` is undefined until the earlier work has loaded, and `back` is the part of it that is ticked. */
export function workOptions(task: Task, pieces: Ancestor[] | undefined, back: Ancestor[], t: Words): Option[] {
  const say = t.choice;
  const waiting = waitingOn(task, t);
  const deliver = waiting ? say.submitAndRelease(task.dependants.length) : t.answer.submit;
  const sendBack = say.sendBack(back.length);
  const options = [
    {
      outcome: "deliver",
      name: deliver,
      effect: waiting ? sentences(t, say.goesAhead(waiting), say.wordsStopNothing) : say.becomesAnswer,
    },
    {
      outcome: "request_changes",
      name: sendBack,
      effect: sentences(t, goingBack(back, t), !!waiting && say.keepsWaiting),
      unavailable: pieces ? undefined : say.notLoaded,
    },
    { outcome: "decline", name: say.stop, effect: sentences(t, say.declines, !!waiting && say.stops(waiting)) },
  ] satisfies Omit<Option, "confirm">[];
  return options.map((option) => ({ ...option, confirm: option.name }));
}

export function signOffOptions(task: Task, pieces: Ancestor[] | undefined, back: Ancestor[], t: Words): Option[] {
  const say = t.choice;
  const waiting = waitingOn(task, t);
  const stops = !!waiting && say.stops(waiting);
  const others = task.sign_off ? task.sign_off.approvals_needed - task.sign_off.approved_by.length - 1 : 0;
  const goesAhead = !!waiting && (others > 0 ? say.thenGoesAhead(waiting) : say.goesAhead(waiting));
  const changes = pieces?.some((piece) => piece.returnable)
    ? sentences(t, goingBack(back, t), say.newRoundFollows, !!waiting && say.keepsWaiting)
    : sentences(t, say.toRequester, stops);
  return [
    {
      outcome: "approve",
      name: t.answer.approve,
      effect: sentences(t, say.approves, others > 0 && say.othersNeeded(others), goesAhead),
      confirm: waiting && others <= 0 ? say.approveAndRelease(task.dependants.length) : say.confirmApproval,
      unavailable: pieces?.some((piece) => piece.files_pending) ? say.filesPending : undefined,
    },
    {
      outcome: "request_changes",
      name: say.requestChanges,
      // Where the request would go is not known until the work is here.
      effect: pieces ? changes : "",
      confirm: say.confirmChanges,
    },
    {
      outcome: "reject",
      name: t.answer.reject,
      effect: sentences(t, say.rejects, stops),
      confirm: say.confirmRejection,
    },
  ];
}
