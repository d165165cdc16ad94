import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { expect, test, vi } from "vitest";
import { keys } from "@/lib/api/keys";
import { createRefresher } from "./refresher";

function watch(client: QueryClient, queryKey: string[], read: () => number) {
  const queryFn = vi.fn(() => {
    const value = read();
    return new Promise((resolve) => setTimeout(resolve, 50, value));
  });
  new QueryObserver(client, { queryKey, queryFn }).subscribe(() => {});
  return queryFn;
}

test("a flood of events costs a few requests, and ends on the last state", async () => {
  vi.useFakeTimers();
  let state = 0;
  const client = new QueryClient();
  const queue = watch(client, keys.queue, () => state);
  const otherTask = watch(client, keys.task("other"), () => state);
  const refresh = createRefresher(client);
  while (state < 200) {
    state++;
    refresh(["changed"]);
    await vi.advanceTimersByTimeAsync(5);
  }
  await vi.advanceTimersByTimeAsync(1000);
  expect(client.getQueryData(keys.queue)).toBe(200);
  expect(queue.mock.calls.length).toBeLessThan(7);
  expect(otherTask).toHaveBeenCalledTimes(1);
});

test("a change during the very first request is not missed", async () => {
  vi.useFakeTimers();
  let state = 0;
  const client = new QueryClient();
  watch(client, keys.task("one"), () => state);
  await vi.advanceTimersByTimeAsync(10);
  state = 1;
  createRefresher(client)("all");
  await vi.advanceTimersByTimeAsync(1000);
  expect(client.getQueryData(keys.task("one"))).toBe(1);
});
