import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Fold } from "./Fold";

type Props = { title: string; count?: number; open: boolean; eager?: boolean; children: ReactNode };

export function Section({ title, count, open, eager, children }: Props) {
  const summary = (
    <summary>
      <h2>{title}</h2>
      {count && <span className="muted">{count}</span>}
      <ChevronRight className="chevron" />
    </summary>
  );
  return (
    <Fold className="section" open={open} eager={eager} summary={summary}>
      <div className="stack">{children}</div>
    </Fold>
  );
}
