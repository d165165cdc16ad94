import { ArrowLeft, FileQuestion } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { Markdown } from "@/components/Markdown";
import { Notice } from "@/components/Notice";
import { Empty, Pending } from "@/components/Placeholder";
import { hasStatus } from "@/lib/api/errors";
import type { Task, Workspace } from "@/lib/api/types";
import { useHotkeys, useTitle } from "@/lib/hooks";
import { useWords } from "@/lib/i18n";
import { Details, FEW, Flow } from "./Aside";
import { Answer } from "./answer/Answer";
import { useAncestors, useWorkspace } from "./api";
import { AncestorCard, Rework, SubmissionCard } from "./Outputs";
import { ReviewForm } from "./ReviewForm";
import { feedbackOn, placeSubmissions } from "./rounds";
import { Section } from "./Section";
import { Standing } from "./Standing";
import { Thread } from "./thread/Thread";
import "./task.css";

export default function TaskPage({ id, backTo }: { id: string; backTo: string }) {
  const t = useWords();
  const [, navigate] = useLocation();
  const workspace = useWorkspace(id);
  const gone = hasStatus(workspace.error, 404);
  useTitle(gone ? t.task.missing : workspace.data?.task.title);
  useHotkeys({ Escape: () => navigate(backTo) });

  return (
    <div className="task">
      <Link className="back" href={backTo}>
        <ArrowLeft /> {t.task.back}
      </Link>
      {gone && <Empty icon={FileQuestion} title={t.task.missing} hint={t.task.missingHint} />}
      {!gone && (workspace.data ? <Desk workspace={workspace.data} /> : <Pending query={workspace} />)}
    </div>
  );
}

function Desk({ workspace }: { workspace: Workspace }) {
  const t = useWords();
  const { task, allowed, rounds } = workspace;
  const { current, sentBack, past } = placeSubmissions(workspace);
  const ancestors = useAncestors(task.id, task.round);
  const heading = useRef<HTMLHeadingElement>(null);
  // Kept here, because the form that was refused is gone by the time the refusal is read.
  const [refusal, setRefusal] = useState("");

  function showStanding(refused = "") {
    if (!heading.current) return; // The reader went elsewhere during an upload.
    setRefusal(refused);
    heading.current.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, []);

  return (
    <div className="desk">
      <header className="desk-head stack">
        <h1 ref={heading} tabIndex={-1}>
          {task.title}
        </h1>
        {refusal && <Notice tone="warning">{refusal}</Notice>}
        <Standing workspace={workspace} onRefusal={setRefusal} />
      </header>
      <aside className="desk-aside" aria-label={t.task.details}>
        <Details task={task} />
        <Flow task={task} ancestors={ancestors.data ?? []} />
      </aside>
      <div className="desk-main">
        {/* Once there is an answer, it matters more than the question, except to whoever must judge one by the other. */}
        <Question key={task.round} task={task} ancestors={ancestors} open={!(current || sentBack) || allowed.review} />
        {task.feedback && (
          <Section title={t.task.feedback} open={!current || allowed.review}>
            <Rework task={task} earlier={sentBack} />
          </Section>
        )}
        {current && (
          <Section title={t.task.submission} open>
            <SubmissionCard submission={current} />
          </Section>
        )}
        {current && allowed.review && (
          <ReviewForm key={current.id} taskId={task.id} submissionId={current.id} onDone={showStanding} />
        )}
        <Answer workspace={workspace} onDone={showStanding} />
        {past.length > 0 && (
          <Section title={t.task.history} count={past.length} open={false}>
            {past.map((one) => (
              <SubmissionCard key={one.id} submission={one} feedback={feedbackOn(one, rounds)} />
            ))}
          </Section>
        )}
        <Thread taskId={task.id} />
      </div>
    </div>
  );
}

type QuestionProps = { task: Task; ancestors: ReturnType<typeof useAncestors>; open: boolean };

/** One round's brief and earlier work. Answering does not fold them away under the reader. */
function Question({ task, ancestors, open }: QuestionProps) {
  const t = useWords();
  const [unfolded] = useState(open);
  const judging = task.kind === "review";
  const nearest = ancestors.data?.filter((one) => one.direct).slice(0, FEW);
  return (
    <>
      <Section title={t.task.brief} open={unfolded}>
        {task.assignment_md ? <Markdown text={task.assignment_md} /> : <p className="muted">{t.task.noBrief}</p>}
      </Section>
      {!ancestors.data && <Pending query={ancestors} />}
      {!!ancestors.data?.length && (
        <Section
          title={judging ? t.task.underReview : t.task.inputs}
          count={ancestors.data.length}
          open={unfolded || judging}
          eager
        >
          {ancestors.data.map((ancestor, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: an ancestor has no id but its position.
            <AncestorCard key={position} ancestor={ancestor} position={position} open={!!nearest?.includes(ancestor)} />
          ))}
        </Section>
      )}
    </>
  );
}
