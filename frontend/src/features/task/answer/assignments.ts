import type { Schemas } from "@/lib/api/types";

/** An assignment as it is typed: its lists are still lines of text. */
export type AssignmentForm = Schemas["DraftAssignment"];
type Assignment = Schemas["Assignment"];

export const BLANK: AssignmentForm = {
  role: "",
  title: "",
  brief: "",
  deliverables: "",
  acceptance_criteria: "",
  after: [],
};

function lines(text: string): string[] {
  const items = text.split("\n").map((line) => line.replace(/^\s*[-*•]\s+/, "").trim());
  return items.filter(Boolean);
}

export function fromForm(form: AssignmentForm): Assignment {
  return { ...form, deliverables: lines(form.deliverables), acceptance_criteria: lines(form.acceptance_criteria) };
}

export function toForm(sent: Assignment): AssignmentForm {
  return {
    ...sent,
    deliverables: sent.deliverables.join("\n"),
    acceptance_criteria: sent.acceptance_criteria.join("\n"),
  };
}

export const isIncomplete = ({ role, title, brief }: AssignmentForm) => [role, title, brief].some((one) => !one.trim());

/** `after` holds positions, so those that follow the removed one move up. */
export function without(forms: AssignmentForm[], removed: number): AssignmentForm[] {
  return forms.toSpliced(removed, 1).map((form) => ({
    ...form,
    after: form.after.filter((earlier) => earlier !== removed).map((earlier) => earlier - Number(earlier > removed)),
  }));
}
