import { Button } from "@/components/Button";
import { Notice, Problem } from "@/components/Notice";
import type { Outcome, Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { DraftConflict, DraftStatus } from "../answer/DraftStatus";
import { DropZone } from "../answer/DropZone";
import type { Draft } from "../answer/draft";
import { Editor } from "../answer/Editor";
import { Uploading } from "../answer/Uploading";
import { type OnDone, useSend } from "../answer/useSend";
import type { ContextQuery } from "../api";
import { Chooser, Confirm } from "../choice/Chooser";
import { signOffOptions } from "../choice/options";
import { useChoice } from "../choice/useChoice";

type Props = { workspace: Workspace; context: ContextQuery; unread: boolean; draft: Draft; onDone: OnDone };

export function DecisionForm({ workspace, context, unread, draft, onDone }: Props) {
  const t = useWords();
  const state = useStore(draft.state);
  const content = state.content ?? { text: "", delegations: [] };
  const files = state.files ?? [];
  const choice = useChoice(workspace, context.data?.ancestor_tasks, signOffOptions);
  const { send, progress } = useSend(workspace.task.id, draft, content, onDone);
  const shown = context.isSuccess && !unread ? context.data : undefined;
  const locked = !shown || send.isPending;

  function decide(outcome: Outcome) {
    if (!shown) return;
    // The round comes from the content on screen, and not from the task, which may have moved on.
    send.mutate({ round: shown.round, outcome, text: content.text, files, delegations: [], sendBack: choice.sendBack });
  }

  const retry = context.isError && <Button onClick={() => context.refetch()}>{t.common.retry}</Button>;
  return (
    <section className="section stack" id="answer" tabIndex={-1} aria-labelledby="answer-title">
      <header className="answer-head">
        <h2 id="answer-title">{t.signOff.decision}</h2>
        <DraftStatus state={state} />
      </header>
      {unread && <p className="muted">{t.signOff.readFirst}</p>}
      {!unread && context.isPending && <p className="muted">{t.signOff.loadFirst}</p>}
      {!unread && retry && (
        <Notice tone="warning" action={retry}>
          {t.signOff.loadFailed}
        </Notice>
      )}
      {workspace.allowed.barred === "already_approved" && <p className="muted">{t.signOff.mayStillRefuse}</p>}
      <Chooser legend={t.signOff.decision} choice={choice} disabled={locked} onChange={send.reset} />
      <fieldset className="stack" disabled={send.isPending}>
        <DropZone files={files} onChange={(next) => send.isPending || draft.attach(next)}>
          <Editor
            label={t.signOff.reasons}
            placeholder={t.signOff.reasonsPlaceholder}
            text={content.text}
            onChange={(text) => draft.edit({ ...content, text })}
            short
          />
        </DropZone>
      </fieldset>
      {choice.chosen?.outcome === "approve" && content.text.trim() && (
        <p className="hint">{t.signOff.commentStopsNothing}</p>
      )}
      {progress !== null && <Uploading fraction={progress} />}
      {state.sync === "conflict" && <DraftConflict draft={draft} onChoice={send.reset} />}
      <Problem error={send.error} />
      <fieldset className="actions" disabled={locked || state.sync === "conflict"}>
        <Confirm choice={choice} busy={send.isPending} onConfirm={decide} />
      </fieldset>
    </section>
  );
}
