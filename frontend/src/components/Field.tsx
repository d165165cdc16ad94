import { Field as BaseField } from "@base-ui/react/field";
import { Eye, EyeOff } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useWords } from "@/lib/i18n";
import { IconButton } from "./Button";

type Props = ComponentProps<typeof BaseField.Control> & {
  label: string;
  hint?: string;
  optional?: boolean;
  after?: ReactNode;
};

/** A labelled input. Pass `render={<textarea />}` or a `<select>` for another control. */
export function Field({ label, hint, optional, after, ...control }: Props) {
  const t = useWords();
  return (
    <BaseField.Root className="field">
      <BaseField.Label>
        {label} {optional && <span className="muted">({t.common.optional})</span>}
      </BaseField.Label>
      <div className="field-control">
        <BaseField.Control className="input" required={!optional} {...control} />
        {after}
      </div>
      {hint && <BaseField.Description className="hint">{hint}</BaseField.Description>}
    </BaseField.Root>
  );
}

export function PasswordField({ isNew = false, ...field }: Props & { isNew?: boolean }) {
  const t = useWords();
  const [shown, setShown] = useState(false);
  return (
    <Field
      type={shown ? "text" : "password"}
      autoComplete={isNew ? "new-password" : "current-password"}
      hint={isNew ? t.auth.passwordHint : undefined}
      after={
        <IconButton
          label={t.auth.showPassword}
          icon={shown ? EyeOff : Eye}
          aria-pressed={shown}
          onClick={() => setShown(!shown)}
        />
      }
      {...field}
    />
  );
}
