import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { useWords } from "@/lib/i18n";

type Props = { was: number; now: number; onRead: () => void };

/** Stays in view until it is answered. It is no dialog, which the next space of someone typing would dismiss. */
export function NewRound({ was, now, onRead }: Props) {
  const t = useWords();
  function read() {
    onRead();
    document.getElementById("changes")?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
  return (
    <div className="new-round">
      <Notice tone="warning" action={<Button onClick={read}>{t.signOff.showChanges}</Button>}>
        <strong>{t.signOff.newRound(now)}</strong>
        <p>{t.signOff.newRoundHint(was)}</p>
      </Notice>
    </div>
  );
}
