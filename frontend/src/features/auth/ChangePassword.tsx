import { useState } from "react";
import { PasswordField } from "@/components/Field";
import { Form } from "@/components/Form";
import { Notice } from "@/components/Notice";
import { unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import { useWords } from "@/lib/i18n";

export function ChangePassword() {
  const t = useWords();
  const [changed, setChanged] = useState(false);

  async function change(value: (name: string) => string) {
    const body = { current_password: value("current"), new_password: value("new") };
    await unwrap(api.POST("/api/v1/auth/password", { body }));
    setChanged(true);
  }

  if (changed) return <Notice tone="good">{t.auth.changed}</Notice>;
  return (
    <Form submitLabel={t.auth.savePassword} onSubmit={change}>
      <PasswordField label={t.auth.currentPassword} name="current" />
      <PasswordField label={t.auth.newPassword} name="new" isNew />
    </Form>
  );
}
