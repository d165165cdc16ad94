import { useWords } from "@/lib/i18n";
import { nameUnseen } from "./hidden";

/** Every character as it was written, with the invisible ones named. */
export function ExactText({ text }: { text: string }) {
  const t = useWords();
  return nameUnseen(text).map((part, position) =>
    position % 2 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: a part has no id but its position.
      <mark key={position} title={t.signOff.unseen}>
        {part}
      </mark>
    ) : (
      part
    ),
  );
}
