import { lazy, Suspense, useEffect } from "react";
import { Link, useRoute } from "wouter";
import { Brand } from "@/components/Brand";
import { Loading } from "@/components/Placeholder";
import { LiveUpdates } from "@/features/live/LiveUpdates";
import { queueUrl, useFilters } from "@/features/queue/filters";
import { QueuePage } from "@/features/queue/QueuePage";
import { ViewNav } from "@/features/queue/ViewNav";
import { useWords } from "@/lib/i18n";
import { AccountMenu } from "./AccountMenu";
import "./shell.css";

const loadTaskPage = () => import("@/features/task/TaskPage");
const TaskPage = lazy(loadTaskPage);

export function Shell() {
  const t = useWords();
  const filters = useFilters();
  const [onTask, params] = useRoute("/tasks/:id");
  // The list need not wait for the editor, and the first click need not either. A failure shows when it is used.
  useEffect(() => void loadTaskPage().catch(() => {}), []);

  return (
    <div className="shell">
      <a className="skip button" href="#content">
        {t.shell.skip}
      </a>
      <header className="sidebar">
        <Link href="/">
          <Brand />
        </Link>
        <ViewNav />
        <AccountMenu />
      </header>
      <main id="content" tabIndex={-1}>
        <Suspense fallback={<Loading />}>
          {onTask ? <TaskPage key={params.id} id={params.id} backTo={queueUrl(filters)} /> : <QueuePage />}
        </Suspense>
        <LiveUpdates />
      </main>
    </div>
  );
}
