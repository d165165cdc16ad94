import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { unwrap } from "@/lib/api/errors";
import { keys } from "@/lib/api/keys";
import { api } from "@/lib/api/session";
import { type Filters, nextCursor } from "./filters";

export function useTaskPage(query: Filters) {
  return useQuery({
    queryKey: [...keys.queue, query.view, query],
    queryFn: async ({ signal }) => {
      const call = api.GET("/api/v1/tasks", { params: { query }, signal });
      return { tasks: await unwrap(call), next: nextCursor((await call).response.headers.get("Link")) };
    },
    // The rows stay while a search narrows them, but never appear under another list's name.
    placeholderData: (rows, earlier) => (earlier?.queryKey[1] === query.view ? rows : undefined),
  });
}

export function useCounts({ role, project }: Filters) {
  return useQuery({
    queryKey: [...keys.queue, "counts", role, project],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/tasks/counts", { params: { query: { role, project } }, signal })),
    placeholderData: keepPreviousData,
  }).data;
}
