import { useState } from "react";
import { Field } from "@/components/Field";
import { Form } from "@/components/Form";
import { Notice } from "@/components/Notice";
import { unwrap } from "@/lib/api/errors";
import { useServer } from "@/lib/api/server";
import { publicApi } from "@/lib/api/session";
import { useWords } from "@/lib/i18n";
import { AuthCard, BackToSignIn } from "./AuthCard";

export function ForgotPage() {
  const t = useWords();
  const { sends_email } = useServer();
  const [sent, setSent] = useState(false);

  async function ask(value: (name: string) => string) {
    await unwrap(publicApi.POST("/api/v1/auth/password/forgot", { body: { name_or_email: value("name") } }));
    setSent(true);
  }

  return (
    <AuthCard title={t.auth.forgotTitle} intro={sends_email ? t.auth.forgotIntro : t.auth.askStaff}>
      {sent && <Notice tone="good">{t.auth.linkSent}</Notice>}
      {sends_email && !sent && (
        <Form submitLabel={t.auth.sendLink} onSubmit={ask}>
          <Field label={t.auth.nameOrEmail} name="name" autoComplete="username" autoCapitalize="none" autoFocus />
        </Form>
      )}
      <BackToSignIn />
    </AuthCard>
  );
}
