import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { isTransient } from "@/lib/api/errors";

function createClient() {
  // "always", because a server on this machine or network is reachable when the browser believes it is offline.
  return new QueryClient({
    defaultOptions: {
      queries: { networkMode: "always", retry: (failures, error) => failures < 1 && isTransient(error) },
      mutations: { networkMode: "always" },
    },
  });
}

/** A cache that lasts as long as this component, so that one account never sees another's. */
export function Queries({ children }: { children: ReactNode }) {
  const [client] = useState(createClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
