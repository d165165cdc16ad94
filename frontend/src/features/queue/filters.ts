import { useLocation, useSearch } from "wouter";
import type { View } from "@/lib/api/types";

export const VIEWS = ["available", "mine", "rework", "review", "done"] as const satisfies View[];

/** Everything that decides what the list shows. It lives in the URL, so a list can be linked to and reloaded. */
export type Filters = { view: View; role?: string; project?: string; q?: string; cursor?: string };

export function readFilters(search: string): Filters {
  const params = new URLSearchParams(search);
  const [role, project, q, cursor] = ["role", "project", "q", "cursor"].map((name) => params.get(name) || undefined);
  return { view: VIEWS.find((view) => view === params.get("view")) ?? "available", role, project, q, cursor };
}

export function queueUrl({ view, ...rest }: Filters): string {
  const given = Object.entries({ view: view === "available" ? "" : view, ...rest }).filter(([, value]) => value);
  return given.length > 0 ? `/?${new URLSearchParams(given)}` : "/";
}

/** Another list keeps the role and project, and starts from its first page with no search. */
export const viewUrl = (view: View, { role, project }: Filters) => queueUrl({ view, role, project });

export function nextCursor(linkHeader: string | null): string | null {
  return new URLSearchParams(linkHeader?.match(/<[^?>]*\?([^>]*)>; rel="next"/)?.[1]).get("cursor");
}

let lastSearch = "";

/** The filters of the list on screen or, on a task's page, of the list that led there. */
export function useFilters(): Filters {
  const [path] = useLocation();
  useSearch(); // Only to follow changes: the router's copy is decoded once already.
  if (!path.startsWith("/tasks/")) lastSearch = location.search;
  return readFilters(lastSearch);
}
