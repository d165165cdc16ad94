/** The pages behind one-time links. The token follows the #, so it is never part of a request's address. */
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { navigate, useLocationProperty } from "wouter/use-browser-location";
import { Field, PasswordField } from "@/components/Field";
import { Form } from "@/components/Form";
import { Pending } from "@/components/Placeholder";
import { hasStatus, unwrap } from "@/lib/api/errors";
import { publicApi, signIn } from "@/lib/api/session";
import type { Schemas } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { AuthCard, BackToSignIn } from "./AuthCard";

type Props = {
  purpose: Schemas["LinkInputRequest"]["purpose"];
  children: (token: string, offer: Schemas["LinkOffer"]) => ReactNode;
};

function UsableLink({ purpose, children }: Props) {
  const t = useWords();
  const token = useLocationProperty(() => location.hash.slice(1));
  const offer = useQuery({
    queryKey: ["link", purpose, token],
    queryFn: () => unwrap(publicApi.POST("/api/v1/auth/link", { body: { token, purpose } })),
    gcTime: 0,
  });
  if (hasStatus(offer.error, 400, 403)) {
    return (
      <AuthCard title={t.auth.badLink} intro={t.errors.link_invalid}>
        <BackToSignIn />
      </AuthCard>
    );
  }
  return offer.data ? children(token, offer.data) : <Pending query={offer} />;
}

/** The link is spent by now, so if signing in fails, the way on is the sign-in page. */
function enter(username: string, password: string) {
  return signIn(username, password).finally(() => navigate("/", { replace: true }));
}

export function InvitePage() {
  const t = useWords();

  async function join(invitation: string, value: (name: string) => string) {
    const [username, password] = [value("username"), value("password")];
    const body = { invitation, username, password, display_name: value("name"), email: value("email") };
    await unwrap(publicApi.POST("/api/v1/auth/register", { body }));
    await enter(username, password);
  }

  return (
    <UsableLink purpose="invitation">
      {(token, { roles, email }) => (
        <AuthCard
          title={t.auth.inviteTitle}
          intro={t.auth.inviteIntro(new Intl.ListFormat(t.locale).format(roles.map(roleName)))}
        >
          <Form submitLabel={t.auth.join} onSubmit={(value) => join(token, value)}>
            <Field label={t.auth.yourName} hint={t.auth.yourNameHint} name="name" autoComplete="name" autoFocus />
            {!email && <Field label={t.auth.email} name="email" type="email" optional />}
            <Field
              label={t.auth.username}
              hint={t.auth.usernameHint}
              title={t.auth.usernameHint}
              name="username"
              pattern="\s*[\p{L}\p{N}_.@+\-]+\s*"
              autoComplete="username"
              autoCapitalize="none"
            />
            <PasswordField label={t.auth.password} name="password" isNew />
          </Form>
        </AuthCard>
      )}
    </UsableLink>
  );
}

export function ResetPage() {
  const t = useWords();

  async function reset(token: string, username: string, password: string) {
    await unwrap(publicApi.POST("/api/v1/auth/password/reset", { body: { token, password } }));
    await enter(username, password);
  }

  return (
    <UsableLink purpose="reset">
      {(token, { username }) => (
        <AuthCard title={t.auth.resetTitle} intro={t.auth.resetIntro(username ?? "")}>
          <Form submitLabel={t.auth.savePassword} onSubmit={(value) => reset(token, username ?? "", value("password"))}>
            <PasswordField label={t.auth.newPassword} name="password" isNew autoFocus />
          </Form>
        </AuthCard>
      )}
    </UsableLink>
  );
}
