import { beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "@/lib/api/errors";
import { Draft, RETRY_AFTER_MS, type Remote, SAVE_AFTER_MS } from "./draft";

let stored: { text: string; delegations: []; updated_at: string | null };
let network: "up" | "down" | "loses replies" | "signed out";
let saves: number;

const remote: Remote = {
  load: async () => stored,
  async save({ text }, replaces) {
    saves++;
    if (network === "down") throw new ApiError(0, "unreachable");
    if (network === "signed out") throw new ApiError(401, "not_authenticated");
    if (text !== stored.text) {
      if (stored.updated_at && replaces !== stored.updated_at) throw new ApiError(409, "draft_changed");
      stored = { text, delegations: [], updated_at: `save ${saves}` };
    }
    if (network === "loses replies") throw new ApiError(0, "unreachable");
    return stored;
  },
};

async function type(draft: Draft, text: string, pause = SAVE_AFTER_MS) {
  draft.edit({ text, delegations: [] });
  await vi.advanceTimersByTimeAsync(pause);
}

beforeEach(() => {
  vi.useFakeTimers().clearAllTimers();
  sessionStorage.clear();
  stored = { text: "", delegations: [], updated_at: null };
  network = "up";
  saves = 0;
});

test("someone who never pauses is saved as they go, and not at each key", async () => {
  const draft = new Draft("tab", remote);
  for (let length = 1; length <= 12; length++) await type(draft, "x".repeat(length), SAVE_AFTER_MS / 6);
  expect([saves, stored.text.length, draft.atRisk, sessionStorage.length]).toEqual([2, 12, false, 0]);
});

test("a failed save says so, and is tried again by itself", async () => {
  const draft = new Draft("tab", remote);
  network = "down";
  await type(draft, "kept");
  expect([draft.state.get().sync, draft.atRisk]).toEqual(["failed", true]);
  network = "up";
  await vi.advanceTimersByTimeAsync(RETRY_AFTER_MS);
  expect([stored.text, draft.state.get().sync]).toEqual(["kept", "saved"]);
});

test("after a lost reply and a reload, our own save is not taken for a conflict", async () => {
  const before = new Draft("tab", remote);
  network = "loses replies";
  await type(before, "one");
  await type(before, "one two", 0);
  vi.clearAllTimers();
  network = "up";
  const after = new Draft("tab", remote);
  await after.flush();
  expect([stored.text, after.state.get().sync]).toEqual(["one two", "saved"]);
});

test("signed out, it stops trying and keeps the text for the next sign-in", async () => {
  const draft = new Draft("tab", remote);
  network = "signed out";
  await type(draft, "kept", 60_000);
  expect(saves).toBe(1);
  network = "up";
  await draft.refresh();
  await vi.advanceTimersByTimeAsync(0);
  expect(stored.text).toBe("kept");
});

test.each([
  ["mine", "second window"],
  ["theirs", "first window"],
] as const)("two windows overwrite nothing until their owner keeps %s", async (keep, kept) => {
  const [first, second] = [new Draft("a", remote), new Draft("b", remote)];
  await type(first, "first window");
  await type(second, "second window");
  expect([stored.text, second.state.get().sync]).toEqual(["first window", "conflict"]);
  await second.resolveConflict(keep);
  expect([stored.text, second.state.get().content?.text, second.state.get().sync]).toEqual([kept, kept, "saved"]);
});

test("a slow read does not undo what was typed meanwhile", async () => {
  const draft = new Draft("tab", remote);
  const reading = draft.refresh();
  draft.edit({ text: "typed", delegations: [] });
  await reading;
  expect(draft.state.get().content?.text).toBe("typed");
});

test.each([
  ["An opinion", undefined],
  ["A reason for declining", "An opinion"],
])("once %s is accepted, the draft is %s", async (sent, left) => {
  const draft = new Draft("tab", remote);
  await type(draft, "An opinion");
  stored = { text: "", delegations: [], updated_at: null };
  draft.accepted(sent);
  await vi.advanceTimersByTimeAsync(SAVE_AFTER_MS);
  expect([draft.state.get().content?.text, stored.text]).toEqual([left, left ?? ""]);
});
