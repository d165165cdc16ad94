import { useState } from "react";
import { Link } from "wouter";
import { Button } from "@/components/Button";
import { Field } from "@/components/Field";
import { Form } from "@/components/Form";
import { Modal } from "@/components/Modal";
import { unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import type { Workspace } from "@/lib/api/types";
import { explain, useWords } from "@/lib/i18n";
import { useKeptText } from "@/lib/useKeptText";
import { ofTask, useTaskChange } from "./api";
import { describeStanding } from "./describeStanding";
import { headline } from "./headline";
import { Approvals } from "./signoff/Approvals";

type Props = { workspace: Workspace; onRefusal: (words: string) => void };

/** The task's status in plain words, with the next thing that the viewer can do. */
export function Standing({ workspace, onRefusal }: Props) {
  const t = useWords();
  const { task, allowed } = workspace;
  const { icon: Icon, tone, words } = headline(task, t);
  const claim = useTaskChange(task.id, () => unwrap(api.POST("/api/v1/tasks/{task_id}/claim", ofTask(task.id))));
  const answering = allowed.outcomes.length > 0 && !allowed.barred;
  const claimable = allowed.claim && !task.sign_off;

  function tryClaim() {
    onRefusal("");
    claim.mutate(undefined, { onError: (error) => onRefusal(explain(error, t)) });
  }

  return (
    <div className="standing">
      <span className={`standing-icon tone-${tone}`}>
        <Icon />
      </span>
      <div className="standing-text" role="status">
        <strong>{words}</strong>
        <p className="muted">{describeStanding(workspace, t)}</p>
        {task.status_reason && <p className="standing-reason">{task.status_reason}</p>}
      </div>
      <div className="actions">
        {allowed.release && <Release taskId={task.id} />}
        {claimable && (
          <Button look="primary" busy={claim.isPending} onClick={tryClaim}>
            {t.task.claim}
          </Button>
        )}
        {answering && <Button onClick={goToAnswer}>{task.sign_off ? t.signOff.jump : t.task.jump}</Button>}
        {!(claimable || answering || allowed.release || allowed.review) && (
          <Link className="button" href="/">
            {t.task.findAnother}
          </Link>
        )}
      </div>
      {task.sign_off && <Approvals terms={task.sign_off} />}
    </div>
  );
}

function goToAnswer() {
  const form = document.getElementById("answer");
  form?.scrollIntoView();
  // A sign-off's form takes the focus itself, so that its choices come next and no stray key lands on one.
  const first = form?.hasAttribute("tabindex") ? form : form?.querySelector<HTMLElement>("select, textarea");
  first?.focus({ preventScroll: true });
}

function Release({ taskId }: { taskId: string }) {
  const t = useWords();
  const [open, setOpen] = useState(false);
  const [reason, setReason] = useKeptText(`release.${taskId}`);
  const close = () => setOpen(false);
  const release = useTaskChange(taskId, async () => {
    await unwrap(api.POST("/api/v1/tasks/{task_id}/unclaim", { ...ofTask(taskId), body: { reason } }));
    setReason("");
  });
  return (
    <>
      <Button onClick={() => setOpen(true)}>{t.task.release}</Button>
      <Modal open={open} onClose={close} title={t.task.releaseTitle} intro={t.task.releaseIntro}>
        <Form
          submitLabel={t.task.release}
          onSubmit={() => release.mutateAsync()}
          beside={<Button onClick={close}>{t.common.cancel}</Button>}
        >
          <Field label={t.task.releaseNote} optional render={<textarea />} value={reason} onValueChange={setReason} />
        </Form>
      </Modal>
    </>
  );
}
