import { currentToken, renewToken } from "@/lib/api/session";

type Message = { type: "ready" | "resync" } | { type: "events"; events: { action: string; task_id: string }[] };

export type Listener = {
  /** The tasks that changed, or "all" when some changes may have been missed. */
  onChange: (tasks: string[] | "all") => void;
  onConnected: (connected: boolean) => void;
};

const NOT_SIGNED_IN = 4401;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;

/** Keeps a socket open until the returned function is called. */
export function listen({ onChange, onConnected }: Listener): () => void {
  let socket: WebSocket | undefined;
  let timer: number | undefined;
  let failures = 0;
  let stopped = false;

  function retry(refused?: string) {
    if (stopped) return;
    onConnected(false);
    // Spread out, so that a restarted server is not met by every client at once.
    const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** failures++) * (0.5 + Math.random() / 2);
    timer = window.setTimeout(() => connect(refused), wait);
  }

  function receive(message: Message) {
    if (message.type === "ready") {
      failures = 0;
      onConnected(true);
    }
    if (message.type !== "events") return onChange("all");
    const changed = message.events.filter((event) => event.action !== "downloaded");
    if (changed.length > 0) onChange(changed.map((event) => event.task_id));
  }

  async function connect(refused?: string) {
    const token = await (refused ? renewToken(refused) : currentToken()).catch(() => null);
    if (!token || stopped) return retry(refused);
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/v1/queue`);
    socket.onopen = () => socket?.send(JSON.stringify({ type: "authenticate", token }));
    socket.onmessage = (event) => receive(JSON.parse(event.data));
    socket.onclose = (event) => retry(event.code === NOT_SIGNED_IN ? token : undefined);
  }

  connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    socket?.close();
  };
}
