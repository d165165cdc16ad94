/** Finished work as others read it: who made it, whether they are a person, and the hash of what they sent. */
import { ChevronRight, Code } from "lucide-react";
import { useState } from "react";
import { IconButton } from "@/components/Button";
import { Markdown } from "@/components/Markdown";
import { Ago } from "@/components/Time";
import type { Ancestor, Artifact, Submission, Task } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { Fold } from "./Fold";
import { FileList } from "./files/FileList";
import { Hash } from "./files/Hash";
import { AuthorKind, Byline, OutcomeBadge } from "./Marks";
import { sentBackBy } from "./rounds";

function Output({ text, hash, files }: { text: string; hash: string; files: Artifact[] }) {
  const t = useWords();
  const [plain, setPlain] = useState(false);
  return (
    <>
      {text && (
        <div className="card-body">
          <Markdown text={text} plain={plain} />
          <div className="output-tools">
            <Hash value={hash} />
            <IconButton label={t.task.plainText} icon={Code} aria-pressed={plain} onClick={() => setPlain(!plain)} />
          </div>
        </div>
      )}
      <FileList files={files} />
    </>
  );
}

export function revealAncestor(position: number) {
  const card = document.getElementById(`ancestor-${position}`);
  for (const part of [card, card?.parentElement?.closest("details")]) part?.setAttribute("open", "");
  (card?.querySelector("summary") ?? card)?.focus({ preventScroll: true });
  card?.scrollIntoView();
}

export function AncestorCard({ ancestor, position, open }: { ancestor: Ancestor; position: number; open: boolean }) {
  const t = useWords();
  const summary = (
    <summary className="card-head">
      <ChevronRight className="chevron" />
      <strong className="grow">{ancestor.title}</strong>
      <Byline ancestor={ancestor} />
    </summary>
  );
  return (
    <Fold className="card" id={`ancestor-${position}`} open={open} summary={summary}>
      <Output text={ancestor.deliverable_text} hash={ancestor.text_sha256} files={ancestor.artifacts} />
      {ancestor.files_pending && <p className="card-body muted">{t.task.copying}</p>}
    </Fold>
  );
}

type SubmissionProps = {
  submission: Submission;
  feedback?: string;
  label?: string;
  /** The task's earlier work, which names what a request for changes sent back. */
  pieces?: Ancestor[];
};

export function SubmissionCard({ submission, feedback, label, pieces }: SubmissionProps) {
  const t = useWords();
  const { outcome, review } = submission;
  const returned = pieces?.filter((piece) => submission.send_back.includes(piece.item_id)) ?? [];
  return (
    <article className="card">
      <header className="card-head">
        {label && <strong className="grow">{label}</strong>}
        <span className={label ? "byline" : "byline grow"}>
          {label ? <span className="muted">{submission.author}</span> : <strong>{submission.author}</strong>}
          <AuthorKind kind={submission.author_kind} model={submission.model} />
        </span>
        <OutcomeBadge outcome={outcome} />
        {submission.late && <span className="badge tone-warning">{t.task.late}</span>}
        {!label && (
          <span className="muted">
            {t.task.round(submission.round)} · <Ago moment={submission.created_at} />
          </span>
        )}
      </header>
      <Assignments assignments={submission.delegations} />
      <Output text={submission.text} hash={submission.text_sha256} files={submission.artifacts} />
      {returned.length > 0 && (
        <p className="card-body returned">
          <span className="muted">{t.task.sentBack}:</span> {returned.map((piece) => piece.title).join("; ")}
        </p>
      )}
      {review?.approved && <Verdict tone="good" title={t.task.approvedBy(review.reviewer)} text={review.comment} />}
      {feedback && <Verdict tone="warning" title={t.task.sentBack} text={feedback} />}
    </article>
  );
}

function Verdict({ tone, title, text }: { tone: string; title: string; text: string }) {
  return (
    <footer className="card-body verdict">
      <span className={`badge tone-${tone}`}>{title}</span>
      {text && <Markdown text={text} />}
    </footer>
  );
}

function Assignments({ assignments }: { assignments: Submission["delegations"] }) {
  const t = useWords();
  return assignments.map((one, position) => {
    const lists = [
      [t.delegate.deliverables, one.deliverables],
      [t.delegate.criteria, one.acceptance_criteria],
      [t.delegate.after, one.after.map((earlier) => assignments[earlier]?.title)],
    ] as const;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: a submission never changes.
      <div key={position} className="card-body verdict">
        <p>
          <strong>{one.title}</strong> <span className="badge">{roleName(one.role)}</span>
        </p>
        <Markdown text={one.brief} />
        {lists
          .filter(([, items]) => items.length > 0)
          .map(([name, items]) => (
            <p key={name}>
              <span className="muted">{name}:</span> {items.join("; ")}
            </p>
          ))}
      </div>
    );
  });
}

export function Rework({ task, earlier }: { task: Task; earlier?: Submission }) {
  const t = useWords();
  const reviewer = sentBackBy(task, earlier);
  return (
    <div className="rework">
      <article className="card">
        <header className="card-head tone-warning">
          <strong>{reviewer ? t.task.feedbackFrom(reviewer) : t.task.companyFeedback}</strong>
        </header>
        <div className="card-body">
          <Markdown text={task.feedback} />
        </div>
      </article>
      {earlier && <SubmissionCard submission={earlier} label={t.task.earlier} />}
    </div>
  );
}
