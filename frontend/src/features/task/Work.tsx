import { useState } from "react";
import { Markdown } from "@/components/Markdown";
import { Pending } from "@/components/Placeholder";
import type { Task, Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { FEW } from "./Aside";
import { AnswerForm } from "./answer/AnswerForm";
import type { OnDone } from "./answer/useSend";
import { WithDraft } from "./answer/WithDraft";
import type { ContextQuery } from "./api";
import { AncestorCard, Rework, SubmissionCard } from "./Outputs";
import { ReviewForm } from "./ReviewForm";
import { feedbackOn, placeSubmissions } from "./rounds";
import { Section } from "./Section";

type Props = { workspace: Workspace; context: ContextQuery; onDone: OnDone };

/** The question and its answers, for every kind of task but a sign-off. */
export function Work({ workspace, context, onDone }: Props) {
  const t = useWords();
  const { task, allowed, rounds } = workspace;
  const { current, sentBack, past } = placeSubmissions(workspace);
  const pieces = context.data?.ancestor_tasks;
  return (
    <>
      {/* Once there is an answer, it matters more than the question, except to whoever must judge one by the other. */}
      <Question key={task.round} task={task} context={context} open={!(current || sentBack) || allowed.review} />
      {task.feedback && (
        <Section title={t.task.feedback} open={!current || allowed.review}>
          <Rework task={task} earlier={sentBack} />
        </Section>
      )}
      {current && (
        <Section title={t.task.submission} open>
          <SubmissionCard submission={current} pieces={pieces} />
        </Section>
      )}
      {current && allowed.review && (
        <ReviewForm key={current.id} taskId={task.id} submissionId={current.id} onDone={onDone} />
      )}
      <WithDraft workspace={workspace}>
        {(draft) => <AnswerForm key={task.round} workspace={workspace} pieces={pieces} draft={draft} onDone={onDone} />}
      </WithDraft>
      {past.length > 0 && (
        <Section title={t.task.history} count={past.length} open={false}>
          {past.map((one) => (
            <SubmissionCard key={one.id} submission={one} pieces={pieces} feedback={feedbackOn(one, rounds)} />
          ))}
        </Section>
      )}
    </>
  );
}

type QuestionProps = { task: Task; context: ContextQuery; open: boolean };

/** One round's brief and earlier work. Answering does not fold them away under the reader. */
function Question({ task, context, open }: QuestionProps) {
  const t = useWords();
  const [unfolded] = useState(open);
  const judging = task.kind === "review";
  const ancestors = context.data?.ancestor_tasks;
  const nearest = ancestors?.filter((one) => one.direct).slice(0, FEW);
  return (
    <>
      <Section title={t.task.brief} open={unfolded}>
        {task.assignment_md ? <Markdown text={task.assignment_md} /> : <p className="muted">{t.task.noBrief}</p>}
      </Section>
      {!ancestors && <Pending query={context} />}
      {!!ancestors?.length && (
        <Section
          title={judging ? t.task.underReview : t.task.inputs}
          count={ancestors.length}
          open={unfolded || judging}
          eager
        >
          {ancestors.map((ancestor, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: an ancestor has no id but its position.
            <AncestorCard key={position} ancestor={ancestor} position={position} open={!!nearest?.includes(ancestor)} />
          ))}
        </Section>
      )}
    </>
  );
}
