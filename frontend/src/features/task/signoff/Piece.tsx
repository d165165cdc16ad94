import type { Ancestor } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { FileList } from "../files/FileList";
import { Byline } from "../Marks";
import { SignedText } from "./SignedText";

/** One piece of what is being signed. It cannot be folded away. */
export function Piece({ piece, position }: { piece: Ancestor; position: number }) {
  const t = useWords();
  return (
    <article className="card piece" id={`ancestor-${position}`} tabIndex={-1} aria-label={piece.title}>
      <header className="card-head">
        <h3 className="grow">{piece.title}</h3>
        <Byline ancestor={piece} />
      </header>
      {piece.deliverable_text ? (
        <SignedText text={piece.deliverable_text} hash={piece.text_sha256} />
      ) : (
        <p className="card-body muted">{t.signOff.noText}</p>
      )}
      <FileList files={piece.artifacts} plain />
      {piece.files_pending && <p className="card-body muted">{t.task.copying}</p>}
    </article>
  );
}
