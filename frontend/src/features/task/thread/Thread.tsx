import { TriangleAlert } from "lucide-react";
import { Avatar } from "@/components/Brand";
import { Button } from "@/components/Button";
import { Markdown } from "@/components/Markdown";
import { Problem } from "@/components/Notice";
import { Pending } from "@/components/Placeholder";
import { Ago } from "@/components/Time";
import { unwrap } from "@/lib/api/errors";
import { useServer } from "@/lib/api/server";
import { api } from "@/lib/api/session";
import type { AuditEntry, Task } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useKeptText } from "@/lib/useKeptText";
import { ofTask, useTaskChange, useTimeline } from "../api";
import "./thread.css";

/** Messages and the audit trail, as one story. */
export function Thread({ task }: { task: Task }) {
  const t = useWords();
  const timeline = useTimeline(task.id);
  // The server records a claim beside a sign-off's last decision, though the signer made none.
  const entries = timeline.data?.filter((entry) => !(task.sign_off && entry.action === "claimed"));
  return (
    <section className="section stack" aria-labelledby="activity">
      <h2 id="activity">{t.thread.title}</h2>
      {!timeline.data && <Pending query={timeline} />}
      <ol className="timeline">
        {entries?.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ol>
      <Composer taskId={task.id} />
    </section>
  );
}

type Phrases = Partial<Record<AuditEntry["action"], string>>;

function Entry({ entry }: { entry: AuditEntry }) {
  const t = useWords();
  const { action, note } = entry;
  const name = entry.actor_name ?? (entry.actor_id ? t.thread.someone : t.thread.company);
  // A worker may run under a person's account.
  const who = entry.details.author_kind === "machine" ? `${name} (${t.authorKind.machine})` : name;
  const when = <Ago moment={entry.created_at} />;

  if (action === "message" || action === "mail") {
    return (
      <li>
        <Avatar name={who} />
        <div className="message">
          <p>
            <strong>{who}</strong> {when}
          </p>
          <Markdown text={note} />
        </div>
      </li>
    );
  }
  if (action === "went_ahead") {
    return (
      <li className="tone-warning">
        <TriangleAlert className="timeline-alarm" />
        <div className="message alarm">
          <p>
            <strong>{t.thread.wentAhead}</strong> {when}
          </p>
          <p>{note}</p>
        </div>
      </li>
    );
  }
  const answered: Record<string, string> = action === "submitted" ? t.thread.answered : {};
  const did = answered[String(entry.details.outcome)] ?? (t.thread.did as Phrases)[action];
  const happened = (t.thread.happened as Phrases)[action];
  // Downloads and other bookkeeping stay in the audit trail, and out of the story.
  if (!did && !happened) return null;
  return (
    <li>
      <span className="timeline-dot" />
      <div className="event">
        <p>
          {did && <strong>{who}</strong>} {did ?? happened} {when}
        </p>
        {note && <Markdown text={note} />}
      </div>
    </li>
  );
}

function Composer({ taskId }: { taskId: string }) {
  const t = useWords();
  const most = useServer().limits.note_characters;
  const [text, setText] = useKeptText(`message.${taskId}`);
  const post = useTaskChange(taskId, async () => {
    if ([...text].length > most) throw new Error(t.thread.tooLong(most.toLocaleString(t.locale)));
    await unwrap(api.POST("/api/v1/tasks/{task_id}/messages", { ...ofTask(taskId), body: { text } }));
    setText("");
  });
  const send = () => text.trim() && !post.isPending && post.mutate();

  return (
    <div className="composer">
      <textarea
        className="input"
        aria-label={t.thread.label}
        placeholder={t.thread.placeholder}
        value={text}
        readOnly={post.isPending}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={({ key, metaKey, ctrlKey, nativeEvent }) => {
          if (key === "Enter" && (metaKey || ctrlKey) && !nativeEvent.isComposing) send();
        }}
      />
      <Problem error={post.error} />
      <div className="actions">
        <p className="hint grow">{t.thread.audience}</p>
        <Button disabled={!text.trim()} busy={post.isPending} onClick={send}>
          {t.thread.send}
        </Button>
      </div>
    </div>
  );
}
