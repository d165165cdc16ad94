import { CircleCheck, CircleUser, Eye, Inbox, RotateCcw } from "lucide-react";
import { Link, useLocation } from "wouter";
import { useHotkeys } from "@/lib/hooks";
import { useWords } from "@/lib/i18n";
import { useCounts } from "./api";
import { useFilters, VIEWS, viewUrl } from "./filters";

export const VIEW_ICONS = { available: Inbox, mine: CircleUser, rework: RotateCcw, review: Eye, done: CircleCheck };

export function ViewNav() {
  const t = useWords();
  const [path, navigate] = useLocation();
  const filters = useFilters();
  const counts = useCounts(filters);
  useHotkeys(Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => navigate(viewUrl(view, filters))])));

  return (
    <nav className="views" aria-label={t.shell.views}>
      {VIEWS.map((view) => {
        const Icon = VIEW_ICONS[view];
        const current = view === filters.view && !path.startsWith("/tasks/");
        return (
          <Link key={view} href={viewUrl(view, filters)} aria-current={current ? "page" : undefined}>
            <Icon />
            <span className="view-name">{t.views[view]}</span>
            {!!counts?.[view] && (
              <span className="count" data-view={view}>
                {counts[view].toLocaleString(t.locale)}
              </span>
            )}
          </Link>
        );
      })}
    </nav>
  );
}
