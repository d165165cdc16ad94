import { Check, Fingerprint } from "lucide-react";
import { useState } from "react";
import { useWords } from "@/lib/i18n";

/** The start of a SHA-256. Pressing it shows all of it, and copies it where the browser allows that. */
export function Hash({ value }: { value: string }) {
  const t = useWords();
  const [whole, setWhole] = useState(false);
  const [copied, setCopied] = useState(false);

  function toggle() {
    setWhole(!whole);
    setCopied(false);
    if (!whole) navigator.clipboard?.writeText(value).then(() => setCopied(true), console.warn);
  }
  return (
    <button type="button" className="hash" title={t.common.copyHash} aria-expanded={whole} onClick={toggle}>
      {copied ? <Check aria-label={t.common.copied} /> : <Fingerprint />}
      {whole ? `SHA-256 ${value}` : value.slice(0, 8)}
    </button>
  );
}
