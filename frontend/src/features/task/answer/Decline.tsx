import { useState } from "react";
import { Button } from "@/components/Button";
import { Field } from "@/components/Field";
import { Form } from "@/components/Form";
import { Modal } from "@/components/Modal";
import { useWords } from "@/lib/i18n";
import { useKeptText } from "@/lib/useKeptText";

export function Decline({ taskId, onDecline }: { taskId: string; onDecline: (reason: string) => Promise<unknown> }) {
  const t = useWords();
  const [open, setOpen] = useState(false);
  const [reason, setReason] = useKeptText(`decline.${taskId}`);
  const close = () => setOpen(false);
  return (
    <>
      <Button look="quiet" onClick={() => setOpen(true)}>
        {t.answer.decline}
      </Button>
      <Modal open={open} onClose={close} title={t.answer.declineTitle} intro={t.answer.declineIntro}>
        <Form
          look="danger"
          submitLabel={t.answer.decline}
          onSubmit={() => onDecline(reason).then(() => setReason(""))}
          beside={<Button onClick={close}>{t.common.cancel}</Button>}
        >
          <Field label={t.answer.reason} render={<textarea />} value={reason} onValueChange={setReason} />
        </Form>
      </Modal>
    </>
  );
}
