import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Markdown } from "@/components/Markdown";
import { Pending } from "@/components/Placeholder";
import { useAccount } from "@/lib/api/session";
import type { Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { Section } from "../Section";
import type { Draft } from "./draft";
import { openDraft } from "./openDrafts";
import "./answer.css";

type Props = { workspace: Workspace; children: (draft: Draft) => ReactNode };

/** The form, for whoever may answer. For anyone else, the draft that they left behind, if there is one. */
export function WithDraft({ workspace: { task, allowed }, children }: Props) {
  const t = useWords();
  const draft = openDraft(useAccount().id, task.id);
  const { content } = useStore(draft.state);
  const loaded = useQuery({
    queryKey: ["draft", task.id, task.round],
    queryFn: () => draft.refresh().then(() => true),
    gcTime: 0,
    // A signer's form outlasts the round, so that a new one does not interrupt their typing.
    placeholderData: task.sign_off ? keepPreviousData : undefined,
  });

  if (allowed.outcomes.length > 0) return loaded.data ? children(draft) : <Pending query={loaded} />;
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
