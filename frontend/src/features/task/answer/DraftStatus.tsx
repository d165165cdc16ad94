import { useMutation } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { Button } from "@/components/Button";
import { Notice, Problem } from "@/components/Notice";
import { useWords } from "@/lib/i18n";
import type { Draft, DraftState } from "./draft";

export function DraftStatus({ state: { content, sync } }: { state: DraftState }) {
  const t = useWords();
  if (!content) return null;
  if (sync === "saving") return <span className="hint">{t.answer.saving}</span>;
  if (sync === "saved") {
    return (
      <span className="hint">
        <Check /> {t.answer.saved}
      </span>
    );
  }
  return (
    <span className="badge tone-warning" role="alert">
      {t.answer.unsaved}
    </span>
  );
}

export function DraftConflict({ draft, onChoice }: { draft: Draft; onChoice: () => void }) {
  const t = useWords();
  const resolve = useMutation({
    mutationFn: (keep: "mine" | "theirs") => draft.resolveConflict(keep),
    onMutate: onChoice,
  });
  const choices = (
    <div className="actions">
      <Button onClick={() => resolve.mutate("theirs")}>{t.answer.useTheirs}</Button>
      <Button onClick={() => resolve.mutate("mine")}>{t.answer.keepMine}</Button>
    </div>
  );
  return (
    <>
      <Notice tone="warning" action={choices}>
        {t.answer.conflict}
      </Notice>
      <Problem error={resolve.error} />
    </>
  );
}
