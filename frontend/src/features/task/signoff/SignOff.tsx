import type { ReactNode } from "react";
import { Pending } from "@/components/Placeholder";
import type { Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import type { OnDone } from "../answer/useSend";
import { WithDraft } from "../answer/WithDraft";
import type { ContextQuery } from "../api";
import { Rework } from "../Outputs";
import { Changes } from "./Changes";
import { DecisionForm } from "./DecisionForm";
import { Decisions, EarlierDecisions } from "./Decisions";
import { Piece } from "./Piece";
import { SignedText } from "./SignedText";
import "./signoff.css";

type Props = {
  workspace: Workspace;
  context: ContextQuery;
  /** A new round came while the page was open, and the reader has not turned to it yet. */
  unread: boolean;
  onDone: OnDone;
};

/** A sign-off in reading order: what changed and why, all that is signed, and then the decision. */
export function SignOff({ workspace, context, unread, onDone }: Props) {
  const t = useWords();
  const { task, submissions } = workspace;
  const pieces = context.data?.ancestor_tasks;
  const present = submissions.filter((one) => one.round === task.round);
  const decisions = present.length > 0 && (
    <Part id="decisions" title={t.signOff.decisionsNow}>
      <Decisions decisions={present} pieces={pieces} />
    </Part>
  );
  return (
    <>
      {task.submitted_at && decisions}
      {task.round > 1 && (
        <Part id="changes" title={t.signOff.changes(task.round - 1)}>
          {context.data ? <Changes context={context.data} /> : <p className="muted">{t.signOff.notLoaded}</p>}
        </Part>
      )}
      <EarlierDecisions decisions={submissions.filter((one) => one.round < task.round)} pieces={pieces} />
      <Part id="request" title={t.signOff.request}>
        {task.assignment_md ? (
          <div className="card">
            <SignedText text={task.assignment_md} />
          </div>
        ) : (
          <p className="muted">{t.task.noBrief}</p>
        )}
        {task.feedback && <Rework task={task} />}
      </Part>
      <Part id="signed" title={t.signOff.signed}>
        {!pieces && <Pending query={context} />}
        {pieces?.length === 0 && <p className="muted">{t.signOff.onlyRequest}</p>}
        {pieces?.map((piece, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a piece need not have an id.
          <Piece key={`${task.round}.${position}`} piece={piece} position={position} />
        ))}
      </Part>
      {!task.submitted_at && decisions}
      <WithDraft workspace={workspace}>
        {(draft) => (
          <DecisionForm workspace={workspace} context={context} unread={unread} draft={draft} onDone={onDone} />
        )}
      </WithDraft>
    </>
  );
}

function Part({ id, title, children }: { id: string; title: string; children: ReactNode }) {
  return (
    <section className="section stack" id={id} tabIndex={-1} aria-labelledby={`${id}-title`}>
      <h2 id={`${id}-title`}>{title}</h2>
      {children}
    </section>
  );
}
