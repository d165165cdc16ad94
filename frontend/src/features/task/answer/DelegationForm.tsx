import { Plus, Trash2 } from "lucide-react";
import { Button, IconButton } from "@/components/Button";
import { Field } from "@/components/Field";
import { useServer } from "@/lib/api/server";
import type { Task } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { type AssignmentForm, BLANK, without } from "./assignments";

export function ManagerChoice({ delegating, onChange }: { delegating: boolean; onChange: (to: boolean) => void }) {
  const t = useWords();
  return (
    <div className="choices" role="radiogroup" aria-label={t.delegate.how}>
      {[true, false].map((option) => (
        <label key={String(option)}>
          <input type="radio" name="how" checked={option === delegating} onChange={() => onChange(option)} />
          {option ? t.delegate.delegate : t.delegate.myself}
        </label>
      ))}
    </div>
  );
}

type Props = { reports: Task["reports"]; forms: AssignmentForm[]; onChange: (forms: AssignmentForm[]) => void };

export function DelegationForm({ reports, forms, onChange }: Props) {
  const t = useWords();
  const { limits } = useServer();
  return (
    <>
      {forms.map((form, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: every field is controlled, so a row has no state.
        <fieldset className="card" key={position} aria-label={t.delegate.assignment(position + 1)}>
          <div className="card-head">
            <strong className="grow">{t.delegate.assignment(position + 1)}</strong>
            {forms.length > 1 && (
              <IconButton
                label={t.delegate.remove(position + 1)}
                icon={Trash2}
                onClick={() => onChange(without(forms, position))}
              />
            )}
          </div>
          <AssignmentFields
            reports={reports}
            form={form}
            earlier={forms.slice(0, position)}
            onChange={(changes) => onChange(forms.with(position, { ...form, ...changes }))}
          />
        </fieldset>
      ))}
      <div>
        <Button icon={Plus} disabled={forms.length >= limits.delegations} onClick={() => onChange([...forms, BLANK])}>
          {t.delegate.add}
        </Button>
      </div>
    </>
  );
}

type FieldsProps = {
  reports: Task["reports"];
  form: AssignmentForm;
  earlier: AssignmentForm[];
  onChange: (changes: Partial<AssignmentForm>) => void;
};

function AssignmentFields({ reports, form, earlier, onChange }: FieldsProps) {
  const t = useWords();
  const bind = (name: Exclude<keyof AssignmentForm, "after">) => ({
    value: form[name],
    onValueChange: (value: string) => onChange({ [name]: value }),
  });
  const toggle = (position: number) =>
    onChange({
      after: form.after.includes(position) ? form.after.filter((one) => one !== position) : [...form.after, position],
    });
  const list = { placeholder: t.delegate.onePerLine, optional: true, render: <textarea /> };

  return (
    <div className="card-body assignment">
      <Field label={t.delegate.title} {...bind("title")} />
      <Field
        label={t.delegate.to}
        {...bind("role")}
        render={
          <select>
            <option value="">{t.delegate.choose}</option>
            {reports.map(({ role, name }) => (
              <option key={role} value={role}>
                {roleName(name || role)}
              </option>
            ))}
          </select>
        }
      />
      <div className="wide">
        <Field label={t.delegate.brief} {...bind("brief")} render={<textarea />} />
      </div>
      <Field label={t.delegate.deliverables} {...bind("deliverables")} {...list} />
      <Field label={t.delegate.criteria} {...bind("acceptance_criteria")} {...list} />
      {earlier.length > 0 && (
        <fieldset className="wide choices">
          <legend>{t.delegate.after}</legend>
          {earlier.map(({ title }, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the position is what is chosen.
            <label key={position}>
              <input type="checkbox" checked={form.after.includes(position)} onChange={() => toggle(position)} />
              {title || t.delegate.assignment(position + 1)}
            </label>
          ))}
        </fieldset>
      )}
    </div>
  );
}
