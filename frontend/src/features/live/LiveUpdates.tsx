import { useQueryClient } from "@tanstack/react-query";
import { CloudOff } from "lucide-react";
import { useEffect, useState } from "react";
import { useWords } from "@/lib/i18n";
import { createRefresher } from "./refresher";
import { listen } from "./socket";

// A new token needs a new socket, and that should go unnoticed.
const GRACE_MS = 3000;
// Events are only hints. Without any, the page is still right within this time.
const POLL_MS = 30_000;

export function LiveUpdates() {
  const t = useWords();
  const client = useQueryClient();
  const [connected, setConnected] = useState(true);
  const [warning, setWarning] = useState(false);

  useEffect(() => {
    const refresh = createRefresher(client);
    const poll = setInterval(() => document.hidden || refresh("all"), POLL_MS);
    const stop = listen({ onChange: refresh, onConnected: setConnected });
    return () => {
      clearInterval(poll);
      stop();
    };
  }, [client]);

  useEffect(() => {
    const timer = setTimeout(() => setWarning(!connected), connected ? 0 : GRACE_MS);
    return () => clearTimeout(timer);
  }, [connected]);

  return (
    <div role="status">
      {warning && (
        <p className="connection tone-warning">
          <CloudOff /> {t.shell.reconnecting}
        </p>
      )}
    </div>
  );
}
