import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { unwrap } from "@/lib/api/errors";
import { keys } from "@/lib/api/keys";
import { api } from "@/lib/api/session";

export const ofTask = (task_id: string) => ({ params: { path: { task_id } } });

export function useWorkspace(id: string) {
  return useQuery({
    queryKey: [...keys.task(id), "workspace"],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/tasks/{task_id}/workspace", { ...ofTask(id), signal })),
  });
}

/** By round, so that one round's work is never shown under another's question. */
export function useAncestors(id: string, round: number) {
  return useQuery({
    queryKey: [...keys.task(id), "ancestors", round],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/artifacts/context/{task_id}", { ...ofTask(id), signal })),
    select: (context) => context.ancestor_tasks,
  });
}

export function useTimeline(id: string) {
  return useQuery({
    queryKey: [...keys.task(id), "timeline"],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/tasks/{task_id}/audit", { ...ofTask(id), signal })),
  });
}

/** A change to a task. Whether it works or is refused, the page then shows where the task stands. */
export function useTaskChange<Input = void>(id: string, change: (input: Input) => Promise<unknown>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSettled: () => Promise.all([keys.task(id), keys.queue].map((queryKey) => client.invalidateQueries({ queryKey }))),
  });
}
