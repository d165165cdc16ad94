import { ChevronLeft, ChevronRight, SearchX } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "wouter";
import { navigate, useHistoryState } from "wouter/use-browser-location";
import { Button } from "@/components/Button";
import { Empty, Pending } from "@/components/Placeholder";
import { KindBadge, Priority, StatusBadge } from "@/components/TaskMarks";
import { Ago, Due } from "@/components/Time";
import { useAccount } from "@/lib/api/session";
import type { TaskRow } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import { useHotkeys, useTitle } from "@/lib/hooks";
import { useWords } from "@/lib/i18n";
import { useCounts, useTaskPage } from "./api";
import { FilterBar } from "./FilterBar";
import { type Filters, queueUrl, useFilters } from "./filters";
import { VIEW_ICONS } from "./ViewNav";
import "./queue.css";

export function QueuePage() {
  const t = useWords();
  const filters = useFilters();
  const page = useTaskPage(filters);
  const counts = useCounts(filters);
  const list = useRef<HTMLUListElement>(null);
  const count = counts?.[filters.view];
  useTitle(count ? `${t.views[filters.view]} (${count})` : t.views[filters.view]);

  const shownView = useRef(filters.view);
  useEffect(() => {
    if (shownView.current !== filters.view) window.scrollTo(0, 0);
    shownView.current = filters.view;
  }, [filters.view]);

  // The highlight is the focus itself, so Enter, screen readers and live changes all agree on it.
  function step(by: number) {
    const rows = [...(list.current?.querySelectorAll("a") ?? [])];
    rows[Math.max(0, rows.indexOf(document.activeElement as HTMLAnchorElement) + by)]?.focus();
  }
  useHotkeys({ j: () => step(1), ArrowDown: () => step(1), k: () => step(-1), ArrowUp: () => step(-1) });

  return (
    <>
      <header className="queue-head">
        <h1>
          {t.views[filters.view]}
          {!!count && !filters.q && <span className="muted">{count.toLocaleString(t.locale)}</span>}
        </h1>
        <FilterBar key={filters.view} filters={filters} onLeaveSearch={() => step(1)} />
      </header>
      {!page.data && <Pending query={page} />}
      {page.data?.tasks.length === 0 && <NoTasks filters={filters} />}
      <ul className="rows" ref={list} aria-busy={page.isPlaceholderData}>
        {page.data?.tasks.map((task) => (
          <Row key={task.id} task={task} done={filters.view === "done"} showProject={counts?.projects.length !== 1} />
        ))}
      </ul>
      <Pager filters={filters} next={page.data?.next} busy={page.isPlaceholderData} />
    </>
  );
}

let lastOpened: string | null = null;

function Row({ task, done, showProject }: { task: TaskRow; done: boolean; showProject: boolean }) {
  const t = useWords();
  const link = useRef<HTMLAnchorElement>(null);
  // Back from a task, the keyboard carries on from its row.
  useEffect(() => {
    if (lastOpened !== task.id) return;
    lastOpened = null;
    link.current?.focus();
  }, [task.id]);

  function remember() {
    lastOpened = task.id;
  }
  return (
    <li>
      <Link ref={link} className="row" href={`/tasks/${task.id}`} onClick={remember}>
        <Priority priority={task.priority} />
        <span className="row-title">{task.title}</span>
        <span className="row-marks">
          <KindBadge kind={task.kind} />
          {task.round > 1 && <span className="badge">{t.task.round(task.round)}</span>}
          {done ? (
            <StatusBadge status={task.status} kind={task.kind} />
          ) : (
            task.deadline && <Due moment={task.deadline} />
          )}
        </span>
        <span className="row-facts">
          <span>{roleName(task.assigned_role)}</span>
          {showProject && <span>{task.opc_project_id}</span>}
          <Ago moment={done ? task.updated_at : task.parked_at} />
        </span>
      </Link>
    </li>
  );
}

function NoTasks({ filters }: { filters: Filters }) {
  const t = useWords();
  const account = useAccount();
  const { view, q, role, project, cursor } = filters;
  if (q || role || project || cursor) {
    return (
      <Empty icon={SearchX} title={t.queue.noMatch} hint={t.queue.noMatchHint}>
        <Link className="button" href={queueUrl({ view })}>
          {t.queue.clear}
        </Link>
      </Empty>
    );
  }
  const [title, hint] = t.queue.empty[view];
  const roleless = view === "available" && account.roles.length === 0 && !account.is_staff;
  return (
    <Empty icon={VIEW_ICONS[view]} title={title} hint={roleless ? t.queue.noRoles : hint}>
      {view === "mine" && (
        <Link className="button" href="/">
          {t.queue.browse}
        </Link>
      )}
    </Empty>
  );
}

/** One page at a time, so a live update costs the same however deep the reader is. */
function Pager({ filters, next, busy }: { filters: Filters; next?: string | null; busy: boolean }) {
  const t = useWords();
  // A cursor leads only forwards, so the way back is kept in the history entry.
  const trail = useHistoryState<{ trail?: string[] } | null>()?.trail ?? [];
  if (!next && !filters.cursor) return null;

  function go(cursor: string | undefined, earlier: string[]) {
    navigate(queueUrl({ ...filters, cursor }), { state: { trail: earlier } });
    window.scrollTo(0, 0);
  }
  return (
    <nav className="pager" aria-label={t.queue.pages}>
      <Button icon={ChevronLeft} disabled={!filters.cursor} onClick={() => go(trail.at(-1), trail.slice(0, -1))}>
        {filters.cursor && trail.length === 0 ? t.queue.first : t.queue.previous}
      </Button>
      <Button disabled={!next || busy} onClick={() => go(next ?? "", [...trail, filters.cursor ?? ""])}>
        {t.queue.next}
        <ChevronRight />
      </Button>
    </nav>
  );
}
