import { Check, RotateCcw } from "lucide-react";
import { Button } from "@/components/Button";
import { Problem } from "@/components/Notice";
import { hasStatus, unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import { explain, useWords } from "@/lib/i18n";
import { useKeptText } from "@/lib/useKeptText";
import { Editor } from "./answer/Editor";
import { ofTask, useTaskChange } from "./api";

type Props = { taskId: string; submissionId: string; onDone: (refusal?: string) => void };

/** A second person's decision on one submission. */
export function ReviewForm({ taskId, submissionId, onDone }: Props) {
  const t = useWords();
  const [comment, setComment] = useKeptText(`review.${submissionId}`);
  const decide = useTaskChange(taskId, async (decision: "approve" | "rework") => {
    if (decision === "rework" && !comment.trim()) throw new Error(t.answer.needReason);
    const body = { submission_id: submissionId, decision, comment };
    try {
      await unwrap(api.POST("/api/v1/tasks/{task_id}/review", { ...ofTask(taskId), body }));
      setComment("");
      onDone();
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      onDone(explain(error, t));
    }
  });

  return (
    <section className="section stack">
      <h2>{t.review.title}</h2>
      <fieldset className="stack" disabled={decide.isPending}>
        <Editor label={t.review.title} placeholder={t.review.placeholder} text={comment} onChange={setComment} short />
        <Problem error={decide.error} />
        <div className="actions">
          <Button icon={RotateCcw} onClick={() => decide.mutate("rework")}>
            {t.review.sendBack}
          </Button>
          <Button look="primary" icon={Check} onClick={() => decide.mutate("approve")}>
            {t.answer.approve}
          </Button>
        </div>
      </fieldset>
    </section>
  );
}
