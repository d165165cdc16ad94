import { CloudOff, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { explain, useWords } from "@/lib/i18n";
import { Button } from "./Button";

type Props = { icon: LucideIcon; title?: string; hint?: string; children?: ReactNode };

export function Empty({ icon: Icon, title, hint, children }: Props) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p className="muted">{hint}</p>
      {children}
    </div>
  );
}

/** Stands in for a query's data until there is some. */
export function Pending({ query }: { query: { error: unknown; refetch: () => unknown } }) {
  const t = useWords();
  if (!query.error) return <Loading />;
  return (
    <Empty icon={CloudOff} title={t.shell.unreachable} hint={explain(query.error, t)}>
      <Button onClick={() => query.refetch()}>{t.common.retry}</Button>
    </Empty>
  );
}

export function Loading() {
  return <div className="loading" role="status" aria-label={useWords().common.loading} />;
}
