import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

type Props = { title: string; count?: number; open: boolean; children: ReactNode };

export function Section({ title, count, open, children }: Props) {
  return (
    <details className="section" open={open}>
      <summary>
        <h2>{title}</h2>
        {count && <span className="muted">{count}</span>}
        <ChevronRight className="chevron" />
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
