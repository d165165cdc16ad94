/** The access token lives in this module's memory. The refresh token is a cookie that no script can read. */
import createClient from "openapi-fetch";
import { createContext, use } from "react";
import { tabStorage } from "../storage";
import { createStore } from "../store";
import { ApiError, hasStatus, unwrap } from "./errors";
import type { paths } from "./schema";
import type { Account, Schemas } from "./types";

export const publicApi = createClient<paths>({ baseUrl: location.origin });

/** `ended` means that the sign-in stopped working, and not that its owner left. */
export const session = createStore<{ account: Account | null; ended: boolean }>({ account: null, ended: false });

export const AccountContext = createContext<Account | null>(null);
export const useAccount = () => use(AccountContext) as Account;

let access: { token: string; renewAt: number } | null = null;
let renewal: Promise<string> | null = null;

function begin(granted: Schemas["Session"]): string {
  access = { token: granted.access_token, renewAt: Date.now() + granted.expires_in * 900 };
  session.set({ account: granted.contractor, ended: false });
  return granted.access_token;
}

function end(unasked: boolean) {
  access = null;
  session.set({ account: null, ended: unasked });
}

const notSignedIn = () => new ApiError(401, "not_authenticated");

/** Null if the cookie is missing or no longer good. */
function refresh() {
  return unwrap(publicApi.POST("/api/v1/auth/refresh", { body: {} })).catch((error) => {
    if (hasStatus(error, 401)) return null;
    throw error;
  });
}

export async function restoreSession() {
  const granted = await refresh();
  if (granted) begin(granted);
}

export async function signIn(username: string, password: string) {
  begin(await unwrap(publicApi.POST("/api/v1/auth/login", { body: { username, password, cookie: true } })));
}

export async function signOut() {
  await unwrap(publicApi.POST("/api/v1/auth/logout", { fetch: signedFetch }));
  tabStorage.clear();
  end(false);
}

/** A token to use in place of one that was refused. However many ask at once, the server is asked once. */
export async function renewToken(refused: string): Promise<string> {
  if (!access) throw notSignedIn();
  if (access.token !== refused) return access.token;
  const renewing = access;
  renewal ??= refresh()
    .then((granted) => {
      if (access !== renewing) throw notSignedIn();
      // Another tab may have signed in as someone else. This tab's work must never go out under their name.
      if (granted && granted.contractor.id === session.get().account?.id) return begin(granted);
      end(true);
      throw notSignedIn();
    })
    .finally(() => {
      renewal = null;
    });
  return renewal;
}

export async function currentToken(): Promise<string> {
  if (!access) throw notSignedIn();
  return Date.now() < access.renewAt ? access.token : renewToken(access.token);
}

export function requireAccount(id: string | undefined) {
  if (session.get().account?.id !== id) throw notSignedIn();
}

/** Send with a token, and once more with a new one if that is refused. */
export async function withToken(send: (token: string) => Promise<Response>): Promise<Response> {
  const sender = session.get().account?.id;
  const token = await currentToken();
  const response = await send(token);
  if (response.status !== 401) return response;
  requireAccount(sender);
  return send(await renewToken(token));
}

function signedFetch(request: Request): Promise<Response> {
  return withToken((token) => {
    const attempt = request.clone();
    attempt.headers.set("Authorization", `Bearer ${token}`);
    return fetch(attempt);
  });
}

export const api = createClient<paths>({ baseUrl: location.origin, fetch: signedFetch });
