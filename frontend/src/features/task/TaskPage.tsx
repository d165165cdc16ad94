import { ArrowLeft, FileQuestion } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { Notice } from "@/components/Notice";
import { Empty, Pending } from "@/components/Placeholder";
import { hasStatus } from "@/lib/api/errors";
import type { Workspace } from "@/lib/api/types";
import { useHotkeys, useTitle } from "@/lib/hooks";
import { useWords } from "@/lib/i18n";
import { Details, Flow } from "./Aside";
import { useRoundContext, useWorkspace } from "./api";
import { Standing } from "./Standing";
import { NewRound } from "./signoff/NewRound";
import { SignOff } from "./signoff/SignOff";
import { Thread } from "./thread/Thread";
import { WentAhead } from "./thread/WentAhead";
import { Work } from "./Work";
import "./task.css";

export default function TaskPage({ id, backTo }: { id: string; backTo: string }) {
  const t = useWords();
  const [, navigate] = useLocation();
  const workspace = useWorkspace(id);
  const gone = hasStatus(workspace.error, 404);
  useTitle(gone ? t.task.missing : workspace.data?.task.title);
  useHotkeys({ Escape: () => navigate(backTo) });

  return (
    <div className="task">
      <Link className="back" href={backTo}>
        <ArrowLeft /> {t.task.back}
      </Link>
      {gone && <Empty icon={FileQuestion} title={t.task.missing} hint={t.task.missingHint} />}
      {!gone && (workspace.data ? <Desk workspace={workspace.data} /> : <Pending query={workspace} />)}
    </div>
  );
}

function Desk({ workspace }: { workspace: Workspace }) {
  const t = useWords();
  const { task } = workspace;
  const context = useRoundContext(task.id, task.round);
  const [readRound, setReadRound] = useState(task.round);
  const unread = !!task.sign_off && readRound !== task.round;
  const heading = useRef<HTMLHeadingElement>(null);
  // Kept here, because the form that was refused is gone by the time the refusal is read.
  const [refusal, setRefusal] = useState("");

  function showStanding(refused = "") {
    if (!heading.current) return; // The reader went elsewhere during an upload.
    setRefusal(refused);
    heading.current.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, []);

  return (
    <>
      {unread && <NewRound was={readRound} now={task.round} onRead={() => setReadRound(task.round)} />}
      <div className="desk">
        <header className="desk-head stack">
          <h1 ref={heading} tabIndex={-1}>
            {task.title}
          </h1>
          {refusal && <Notice tone="warning">{refusal}</Notice>}
          <WentAhead workspace={workspace} />
          <Standing workspace={workspace} onRefusal={setRefusal} />
        </header>
        <aside className="desk-aside" aria-label={t.task.details}>
          <Details task={task} />
          <Flow task={task} ancestors={context.data?.ancestor_tasks ?? []} />
        </aside>
        <div className="desk-main">
          {task.sign_off ? (
            <SignOff workspace={workspace} context={context} unread={unread} onDone={showStanding} />
          ) : (
            <Work workspace={workspace} context={context} onDone={showStanding} />
          )}
          <Thread task={task} />
        </div>
      </div>
    </>
  );
}
