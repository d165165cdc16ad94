/** The roots of the query keys that a live event makes stale. */
export const keys = {
  queue: ["queue"],
  allTasks: ["task"],
  task: (id: string) => ["task", id],
};
