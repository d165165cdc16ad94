import { Check, X } from "lucide-react";
import { useState } from "react";
import { Button } from "@/components/Button";
import { Notice, Problem } from "@/components/Notice";
import { useAccount } from "@/lib/api/session";
import type { Ancestor, Outcome, Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { Chooser, Confirm } from "../choice/Chooser";
import { workOptions } from "../choice/options";
import { useChoice } from "../choice/useChoice";
import { startingPoint } from "../rounds";
import { BLANK, toForm } from "./assignments";
import { Decline } from "./Decline";
import { DelegationForm, ManagerChoice } from "./DelegationForm";
import { DraftConflict, DraftStatus } from "./DraftStatus";
import { DropZone } from "./DropZone";
import type { Draft } from "./draft";
import { Editor } from "./Editor";
import { Uploading } from "./Uploading";
import { type OnDone, useSend } from "./useSend";

type Props = { workspace: Workspace; pieces?: Ancestor[]; draft: Draft; onDone: OnDone };

/** The holder's form, for every kind of task but a sign-off. */
export function AnswerForm({ workspace, pieces, draft, onDone }: Props) {
  const t = useWords();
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
  const choice = useChoice(workspace, pieces, workOptions);
  // Where an answer moves other work, a bare Submit would not say so.
  const choosing =
    !judging && !delegating && (task.dependants.length > 0 || allowed.outcomes.includes("request_changes"));
  const declinesApart = !choosing && allowed.outcomes.includes("decline");

  const { send, progress } = useSend(task.id, draft, content, onDone);
  const answer = (outcome: Outcome) =>
    send.mutate({
      round: task.round,
      outcome,
      text: content.text,
      files,
      delegations: outcome === "delegate" ? forms : [],
      sendBack: outcome === "request_changes" ? choice.sendBack : [],
      startedFrom: judging ? undefined : start?.text,
    });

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
      {choosing && <Chooser legend={t.choice.legend} choice={choice} disabled={send.isPending} onChange={send.reset} />}
      {progress !== null && <Uploading fraction={progress} />}
      {state.sync === "conflict" && <DraftConflict draft={draft} onChoice={send.reset} />}
      {!(declinesApart && send.variables?.outcome === "decline") && <Problem error={send.error} />}
      <fieldset className="actions" disabled={send.isPending || state.sync === "conflict"}>
        {declinesApart && (
          <Decline
            taskId={task.id}
            onDecline={(text) =>
              send.mutateAsync({ round: task.round, outcome: "decline", text, files: [], delegations: [] })
            }
          />
        )}
        {judging && (
          <>
            <Button icon={X} onClick={() => answer("reject")}>
              {t.answer.reject}
            </Button>
            <Button look="primary" icon={Check} onClick={() => answer("approve")}>
              {t.answer.approve}
            </Button>
          </>
        )}
        {choosing && <Confirm choice={choice} busy={send.isPending} onConfirm={answer} />}
        {!judging && !choosing && (
          <Button look="primary" busy={send.isPending} onClick={() => answer(delegating ? "delegate" : "deliver")}>
            {delegating ? t.delegate.send : t.answer.submit}
          </Button>
        )}
      </fieldset>
    </section>
  );
}
