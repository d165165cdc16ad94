import { beforeEach, expect, test, vi } from "vitest";

let server: { good: string; cookie: string | null; down: boolean; refreshes: number; bodies: string[] };

async function answer(request: Request) {
  if (/login|refresh/.test(request.url)) {
    if (server.down) throw new TypeError("Failed to fetch");
    server.refreshes += Number(request.url.endsWith("refresh"));
    if (!server.cookie) return Response.json({ code: "token_revoked" }, { status: 401 });
    return Response.json({ access_token: server.good, expires_in: 3600, contractor: { id: server.cookie } });
  }
  if (request.headers.get("Authorization") !== `Bearer ${server.good}`) return Response.json({}, { status: 401 });
  server.bodies.push(await request.text());
  return new Response(null, { status: 204 });
}

/** Signed in as "lawyer", with a token that the server has since stopped taking. */
async function withExpiredToken() {
  const { api, session, signIn } = await import("./session");
  await signIn("lawyer", "password");
  server.good = "second";
  const send = (text = "") =>
    api.POST("/api/v1/tasks/{task_id}/messages", { params: { path: { task_id: "1" } }, body: { text } });
  return { send, session };
}

beforeEach(() => {
  server = { good: "first", cookie: "lawyer", down: false, refreshes: 0, bodies: [] };
  vi.resetModules();
  vi.stubGlobal("fetch", answer);
});

test("requests refused together share one refresh, and are sent again whole", async () => {
  const { send } = await withExpiredToken();
  await Promise.all([send("a"), send("b")]);
  expect([server.refreshes, server.bodies]).toEqual([1, ['{"text":"a"}', '{"text":"b"}']]);
});

test("a refused refresh ends the sign-in, and is not tried again", async () => {
  const { send, session } = await withExpiredToken();
  server.cookie = null;
  await expect(send()).rejects.toMatchObject({ status: 401 });
  await expect(send()).rejects.toMatchObject({ status: 401 });
  expect([server.refreshes, session.get()]).toEqual([1, { account: null, ended: true }]);
});

test("a refresh that gets no answer signs nobody out", async () => {
  const { send } = await withExpiredToken();
  server.down = true;
  await expect(send()).rejects.toMatchObject({ code: "unreachable" });
  server.down = false;
  expect((await send()).response.status).toBe(204);
});

test("nothing is sent under the name of someone who signed in from another tab", async () => {
  const { send, session } = await withExpiredToken();
  server.cookie = "colleague";
  await expect(send("the lawyer's words")).rejects.toMatchObject({ status: 401 });
  expect([server.bodies, session.get().account]).toEqual([[], null]);
});
