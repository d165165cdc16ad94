import type { ReactNode } from "react";
import { Priority } from "@/components/TaskMarks";
import { Ago, Due } from "@/components/Time";
import type { Ancestor, Task } from "@/lib/api/types";
import { fullTime, isUnanswered, roleName } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { revealAncestor } from "./Outputs";

/** How many steps of one kind the page shows unasked. */
export const FEW = 5;

export function Details({ task }: { task: Task }) {
  const t = useWords();
  const due = task.deadline && (
    <>
      {fullTime(task.deadline, t.locale)} {isUnanswered(task.status) && <Due moment={task.deadline} />}
    </>
  );
  return (
    <dl className="facts">
      <Fact name={t.queue.role}>{roleName(task.assigned_role)}</Fact>
      <Fact name={t.queue.project}>{task.opc_project_id}</Fact>
      <Fact name={t.task.priority}>
        <Priority priority={task.priority} named />
      </Fact>
      <Fact name={t.task.opened}>
        <Ago moment={task.parked_at} />
      </Fact>
      <Fact name={t.task.roundName}>{task.round > 1 && task.round}</Fact>
      <Fact name={t.due.due}>{due}</Fact>
    </dl>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

type Step = { title: string; role: string; position?: number };

/** A small picture of what feeds this task and what waits on it. */
export function Flow({ task, ancestors }: { task: Task; ancestors: Ancestor[] }) {
  const t = useWords();
  if (ancestors.length + task.dependants.length === 0) return null;
  const before = ancestors.map((ancestor, position) => ({ ...ancestor, position }));
  return (
    <figure className="flow">
      <figcaption>{t.task.flow}</figcaption>
      <ol>
        <Stage look="before" name={t.task.flowEarlier} steps={before.filter((one) => !one.direct)} />
        <Stage look="before" name={t.task.flowBefore} steps={before.filter((one) => one.direct)} />
        <Stage look="here" name={t.task.flowHere} steps={[{ title: task.title, role: task.assigned_role }]} />
        <Stage look="after" name={t.task.flowAfter} steps={task.dependants} />
      </ol>
    </figure>
  );
}

function Stage({ look, name, steps }: { look: string; name: string; steps: Step[] }) {
  const t = useWords();
  if (steps.length === 0) return null;
  return (
    <li className={`stage ${look}`}>
      <span className="stage-name">{name}</span>
      {steps.slice(0, FEW).map(({ title, role, position }, index) => {
        const Box = position === undefined ? "div" : "button";
        return (
          <Box
            // biome-ignore lint/suspicious/noArrayIndexKey: steps have no id, and two may share a title.
            key={index}
            className="step"
            onClick={position === undefined ? undefined : () => revealAncestor(position)}
          >
            <span className="step-title">{title}</span>
            <span className="muted">{roleName(role)}</span>
          </Box>
        );
      })}
      {steps.length > FEW && <span className="hint">{t.task.more(steps.length - FEW)}</span>}
    </li>
  );
}
