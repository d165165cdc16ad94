import { Link } from "wouter";
import { Field, PasswordField } from "@/components/Field";
import { Form } from "@/components/Form";
import { Notice } from "@/components/Notice";
import { signIn } from "@/lib/api/session";
import { useWords } from "@/lib/i18n";
import { AuthCard } from "./AuthCard";

/** Shown in place of whatever page was asked for, so that a link to a task still leads there. */
export function SignInPage({ ended }: { ended: boolean }) {
  const t = useWords();
  return (
    <AuthCard title={t.auth.signIn} intro={ended ? undefined : t.auth.signInIntro}>
      {ended && <Notice>{t.auth.ended}</Notice>}
      <Form submitLabel={t.auth.signIn} onSubmit={(value) => signIn(value("username"), value("password"))}>
        <Field label={t.auth.username} name="username" autoComplete="username" autoCapitalize="none" autoFocus />
        <PasswordField label={t.auth.password} name="password" />
      </Form>
      <Link href="/forgot">{t.auth.forgot}</Link>
    </AuthCard>
  );
}
