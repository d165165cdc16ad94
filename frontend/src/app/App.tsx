import { CSPProvider } from "@base-ui/react/csp-provider";
import { useQuery } from "@tanstack/react-query";
import { Route, Switch } from "wouter";
import { Pending } from "@/components/Placeholder";
import { ForgotPage } from "@/features/auth/ForgotPage";
import { InvitePage, ResetPage } from "@/features/auth/LinkPages";
import { SignInPage } from "@/features/auth/SignInPage";
import { fetchServerInfo, ServerContext } from "@/lib/api/server";
import { AccountContext, restoreSession, session } from "@/lib/api/session";
import { useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { CrashGuard } from "./CrashGuard";
import { Queries } from "./Queries";
import { Shell } from "./Shell";

export function App() {
  return (
    <CSPProvider disableStyleElements>
      <CrashGuard>
        <Queries>
          <Pages />
        </Queries>
      </CrashGuard>
    </CSPProvider>
  );
}

function Pages() {
  const t = useWords();
  const { account, ended } = useStore(session);
  const server = useQuery({
    queryKey: ["start"],
    queryFn: async () => (await Promise.all([fetchServerInfo(), restoreSession()]))[0],
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: (query) => (query.state.data ? false : 5000),
  });
  if (!server.data) return <Pending query={server} />;

  return (
    <ServerContext value={server.data}>
      {server.data.demo && <aside className="demo-banner tone-warning">{t.shell.demo}</aside>}
      <Switch>
        <Route path="/invite" component={InvitePage} />
        <Route path="/reset" component={ResetPage} />
        <Route path="/forgot" component={ForgotPage} />
        <Route>
          {account ? (
            <AccountContext key={account.id} value={account}>
              <Queries>
                <Shell />
              </Queries>
            </AccountContext>
          ) : (
            <SignInPage ended={ended} />
          )}
        </Route>
      </Switch>
    </ServerContext>
  );
}
