import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { ApiError, unwrap } from "@/lib/api/errors";
import { keys } from "@/lib/api/keys";
import { api } from "@/lib/api/session";

export const ofTask = (task_id: string) => ({ params: { path: { task_id } } });

export function useWorkspace(id: string) {
  return useQuery({
    queryKey: [...keys.task(id), "workspace"],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/tasks/{task_id}/workspace", { ...ofTask(id), signal })),
  });
}

export type ContextQuery = ReturnType<typeof useRoundContext>;

/** The earlier work of one round, and never of another: the server answers with whichever round is the latest. */
export function useRoundContext(id: string, round: number) {
  const client = useQueryClient();
  return useQuery({
    queryKey: [...keys.task(id), "context", round],
    async queryFn({ signal }) {
      const context = await unwrap(api.GET("/api/v1/artifacts/context/{task_id}", { ...ofTask(id), signal }));
      if (context.round === round) return context;
      await client.invalidateQueries({ queryKey: [...keys.task(id), "workspace"] });
      throw new ApiError(409, "stale_round");
    },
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
