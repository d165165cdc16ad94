import { Code, EyeOff } from "lucide-react";
import { useMemo, useState } from "react";
import { Button } from "@/components/Button";
import { LONGEST_RENDERED, Markdown } from "@/components/Markdown";
import { useWords } from "@/lib/i18n";
import { Hash } from "../files/Hash";
import { ExactText } from "./ExactText";
import { formattingHides } from "./hidden";

/** A whole text that a signature covers, formatted or exactly as written. */
export function SignedText({ text, hash }: { text: string; hash?: string }) {
  const t = useWords();
  const [asked, setAsked] = useState(false);
  const tooLong = text.length > LONGEST_RENDERED;
  const hides = useMemo(() => !tooLong && formattingHides(text), [text, tooLong]);
  const exact = asked || tooLong;
  return (
    <div className="card-body">
      <div className="signed-tools">
        {!tooLong && (
          <Button icon={Code} onClick={() => setAsked(!asked)}>
            {exact ? t.signOff.showFormatted : t.signOff.showExact}
          </Button>
        )}
        {hash && <Hash value={hash} />}
        {hides && !exact && (
          <p className="hides">
            <EyeOff /> {t.signOff.hides}
          </p>
        )}
      </div>
      {exact ? (
        <pre className="plain-text">
          <ExactText text={text} />
        </pre>
      ) : (
        <Markdown text={text} />
      )}
    </div>
  );
}
