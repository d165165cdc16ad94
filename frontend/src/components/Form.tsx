import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Problem } from "./Notice";

type Props = {
  /** `value` reads a field by its name. What this throws is shown, and the fields keep their text. */
  onSubmit: (value: (name: string) => string) => Promise<unknown>;
  submitLabel: string;
  look?: "primary" | "danger";
  beside?: ReactNode;
  children: ReactNode;
};

export function Form({ onSubmit, submitLabel, look = "primary", beside, children }: Props) {
  const sending = useMutation({ mutationFn: (form: FormData) => onSubmit((name) => String(form.get(name) ?? "")) });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      <Problem error={sending.error} />
      <div className="actions">
        {beside}
        <Button type="submit" look={look} busy={sending.isPending}>
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
