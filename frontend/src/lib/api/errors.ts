import type { Schemas } from "./types";

export class ApiError extends Error {
  constructor(
    /** 0 if the server gave no answer. */
    readonly status: number,
    readonly code: string,
    detail = "",
  ) {
    super(detail);
  }

  /** A proxy's error page is not our JSON, and counts as no answer from the server. */
  static from(status: number, body: unknown): ApiError {
    const { code, detail } = (body ?? {}) as Partial<Schemas["Error"]>;
    return new ApiError(status, code ?? (status === 413 ? "too_large" : "unreachable"), detail);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/** The body of a successful call. Anything else is thrown as an ApiError. */
export async function unwrap<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call.catch((cause) => {
    throw cause instanceof ApiError ? cause : new ApiError(0, "unreachable");
  });
  if (!response.ok) throw ApiError.from(response.status, error);
  return data as T;
}
