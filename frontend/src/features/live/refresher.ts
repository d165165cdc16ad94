import type { QueryClient } from "@tanstack/react-query";
import { keys } from "@/lib/api/keys";

const PAUSE_MS = 300;

/** Refetches what events made stale: the first at once, and a flood as one round at a time. */
export function createRefresher(client: QueryClient) {
  const stale = new Map<string, string[]>();
  let running = false;

  async function refetch(queryKey: string[]) {
    // A request already under way may have been answered before the change.
    await client.cancelQueries({ queryKey });
    await client.invalidateQueries({ queryKey });
  }

  return async (tasks: string[] | "all") => {
    for (const key of [keys.queue, ...(tasks === "all" ? [keys.allTasks] : tasks.map(keys.task))]) {
      stale.set(key.join(), key);
    }
    if (running) return;
    running = true;
    while (stale.size > 0) {
      const round = [...stale.values()];
      stale.clear();
      await Promise.all(round.map(refetch));
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    running = false;
  };
}
