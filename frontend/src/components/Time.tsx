import { fullTime, relativeTime } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { createStore, useStore } from "@/lib/store";

const DAY = 86_400_000;
const ticks = createStore(0);
setInterval(() => ticks.set(ticks.get() + 1), 30_000);

function useNow() {
  useStore(ticks);
  return Date.now();
}

export function Ago({ moment }: { moment: string }) {
  const t = useWords();
  // This device's clock may be behind the server's, and the past must not read as the future.
  const now = Math.max(useNow(), Date.parse(moment));
  return (
    <time dateTime={moment} title={fullTime(moment, t.locale)}>
      {relativeTime(moment, now, t.locale) ?? t.common.justNow}
    </time>
  );
}

export function Due({ moment }: { moment: string }) {
  const t = useWords();
  const now = useNow();
  const left = Date.parse(moment) - now;
  const when = relativeTime(moment, now, t.locale);
  return (
    <time
      className={`badge ${left <= 0 ? "tone-bad" : left < DAY ? "tone-warning" : ""}`}
      dateTime={moment}
      title={fullTime(moment, t.locale)}
    >
      {left <= 0 ? t.due.overdue : when ? t.due.soon(when) : t.due.due}
    </time>
  );
}
