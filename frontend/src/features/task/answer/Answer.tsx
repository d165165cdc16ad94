import { Progress } from "@base-ui/react/progress";
import { useQuery } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useState } from "react";
import { Button } from "@/components/Button";
import { Markdown } from "@/components/Markdown";
import { Notice, Problem } from "@/components/Notice";
import { Pending } from "@/components/Placeholder";
import { hasStatus } from "@/lib/api/errors";
import { useServer } from "@/lib/api/server";
import { useAccount } from "@/lib/api/session";
import type { Outcome, Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { useTaskChange } from "../api";
import { startingPoint } from "../rounds";
import { Section } from "../Section";
import { BLANK, toForm } from "./assignments";
import { Decline } from "./Decline";
import { DelegationForm, ManagerChoice } from "./DelegationForm";
import { DraftConflict, DraftStatus } from "./DraftStatus";
import { DropZone } from "./DropZone";
import type { Draft } from "./draft";
import { Editor } from "./Editor";
import { openDraft } from "./openDrafts";
import { problemWith, type Reply, submit } from "./submit";
import "./answer.css";

type Props = { workspace: Workspace; onDone: (refusal?: string) => void };

/** The form, for the task's holder. For anyone else, the draft that they left behind, if there is one. */
export function Answer({ workspace, onDone }: Props) {
  const t = useWords();
  const { task, allowed } = workspace;
  const draft = openDraft(useAccount().id, task.id);
  const { content } = useStore(draft.state);
  const loaded = useQuery({
    queryKey: ["draft", task.id, task.round],
    queryFn: () => draft.refresh().then(() => true),
    gcTime: 0,
  });

  if (allowed.outcomes.length > 0) {
    if (!loaded.data) return <Pending query={loaded} />;
    return <AnswerForm key={task.round} workspace={workspace} draft={draft} onDone={onDone} />;
  }
  const plans = content?.delegations.flatMap((one) => [
    one.title,
    one.brief,
    one.deliverables,
    one.acceptance_criteria,
  ]);
  const unsent = [content?.text, ...(plans ?? [])].filter(Boolean).join("\n\n");
  if (!unsent || unsent === task.deliverable_text) return null;
  return (
    <Section title={t.task.unsent} open>
      <div className="card card-body">
        <Markdown text={unsent} plain />
      </div>
    </Section>
  );
}

function AnswerForm({ workspace, draft, onDone }: Props & { draft: Draft }) {
  const t = useWords();
  const { limits } = useServer();
  const { task, allowed } = workspace;
  const account = useAccount();
  const start = startingPoint(workspace);
  const state = useStore(draft.state);
  const content = state.content ?? { text: start?.text ?? "", delegations: start?.delegations.map(toForm) ?? [] };
  const files = state.files ?? start?.artifacts ?? [];
  const forms = content.delegations.length > 0 ? content.delegations : [BLANK];

  const judging = allowed.outcomes.includes("approve");
  const manages = allowed.outcomes.includes("delegate") && task.reports.length > 0;
  const [delegating, setDelegating] = useState(
    manages && (content.delegations.length > 0 || (task.kind === "delegate" && !content.text)),
  );
  const [progress, setProgress] = useState<number | null>(null);

  const send = useTaskChange(task.id, async (reply: Reply) => {
    const problem = problemWith(reply, limits, t);
    if (problem) throw new Error(problem);
    if (!(await draft.isLatest(content))) throw new Error(t.answer.notSent);
    try {
      await submit(task, reply, setProgress, t);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return onDone(t.standing.tooLate);
    } finally {
      setProgress(null);
    }
    draft.accepted(reply.text);
    onDone();
  });
  const answer = (outcome: Outcome) => () =>
    send.mutate({ outcome, text: content.text, files, delegations: outcome === "delegate" ? forms : [] });

  const title = judging ? t.answer.verdict : t.answer.title;
  const placeholder = judging ? t.answer.verdictPlaceholder : t.answer.placeholder;
  return (
    <section className="section stack" id="answer" aria-labelledby="answer-title">
      <header className="answer-head">
        <h2 id="answer-title">{title}</h2>
        <DraftStatus state={state} />
      </header>
      {start && (start.author_id !== account.id || start.author_kind === "machine") && (
        <Notice>{t.answer.borrowed(`${start.author} (${t.authorKind[start.author_kind]})`)}</Notice>
      )}
      <fieldset className="stack" disabled={send.isPending}>
        {manages && <ManagerChoice delegating={delegating} onChange={setDelegating} />}
        {delegating && (
          <DelegationForm
            reports={task.reports}
            forms={forms}
            onChange={(delegations) => draft.edit({ ...content, delegations })}
          />
        )}
        <DropZone files={files} onChange={(next) => send.isPending || draft.attach(next)}>
          <Editor
            label={delegating ? t.answer.noteLabel : title}
            placeholder={delegating ? t.answer.notePlaceholder : placeholder}
            text={content.text}
            onChange={(text) => draft.edit({ ...content, text })}
            short={delegating || judging}
          />
        </DropZone>
      </fieldset>
      {progress !== null && <Uploading fraction={progress} />}
      {state.sync === "conflict" && <DraftConflict draft={draft} onChoice={send.reset} />}
      {send.variables?.outcome !== "decline" && <Problem error={send.error} />}
      <fieldset className="actions" disabled={send.isPending || state.sync === "conflict"}>
        {allowed.outcomes.includes("decline") && (
          <Decline
            taskId={task.id}
            onDecline={(text) => send.mutateAsync({ outcome: "decline", text, files: [], delegations: [] })}
          />
        )}
        {judging ? (
          <>
            <Button icon={X} onClick={answer("reject")}>
              {t.answer.reject}
            </Button>
            <Button look="primary" icon={Check} onClick={answer("approve")}>
              {t.answer.approve}
            </Button>
          </>
        ) : (
          <Button look="primary" busy={send.isPending} onClick={answer(delegating ? "delegate" : "deliver")}>
            {delegating ? t.delegate.send : t.answer.submit}
          </Button>
        )}
      </fieldset>
    </section>
  );
}

function Uploading({ fraction }: { fraction: number }) {
  return (
    <Progress.Root className="progress" value={Math.floor(fraction * 100)}>
      <Progress.Label>{useWords().answer.uploading}</Progress.Label>
      <Progress.Track className="progress-track">
        <Progress.Indicator className="progress-bar" />
      </Progress.Track>
      <Progress.Value />
    </Progress.Root>
  );
}
