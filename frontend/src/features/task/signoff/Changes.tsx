import { FileText } from "lucide-react";
import type { Context, Schemas } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { ExactText } from "./ExactText";

// The server's English title for the brief, which it lists before any piece.
const REQUEST = "The request";
const FILE_TONES = { added: "good", changed: "warning", removed: "bad" };

/** How the source text and the files differ from the last round's. */
export function Changes({ context: { differences, ancestor_tasks } }: { context: Context }) {
  const t = useWords();
  if (differences.length === 0) return <p className="muted">{t.signOff.noChanges}</p>;
  const isRequest = (title: string) => title === REQUEST && !ancestor_tasks.some((piece) => piece.title === title);
  return differences.map(({ title, text, files }, position) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: two pieces may share a title.
    <article className="card" key={position}>
      <header className="card-head">
        <h3 className="grow">{isRequest(title) ? t.signOff.request : title}</h3>
        {text.length > 0 && (
          <span className="difference hint" aria-hidden="true">
            <del>{t.signOff.change.removed}</del> <ins>{t.signOff.change.added}</ins>
          </span>
        )}
      </header>
      {text.length > 0 && (
        <pre className="card-body plain-text difference">
          {text.map((part, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a part has no id but its position.
            <Part key={index} {...part} />
          ))}
        </pre>
      )}
      {files.length > 0 && (
        <ul className="files">
          {files.map(({ name, change }) => (
            <li className="file" key={name}>
              <FileText />
              <span className="file-facts file-name">{name}</span>
              <span className={`badge tone-${FILE_TONES[change]}`}>{t.signOff.change[change]}</span>
            </li>
          ))}
        </ul>
      )}
    </article>
  ));
}

function Part({ kind, text }: Schemas["TextChange"]) {
  const t = useWords();
  if (kind === "same") return <ExactText text={text} />;
  if (kind === "skipped") return <span className="skipped">{t.signOff.unchanged(text.replace(/[^\d,]/g, ""))}</span>;
  const Tag = kind === "added" ? "ins" : "del";
  // Most screen readers pass over these two tags in silence, so the style sheet speaks their names.
  return (
    <Tag data-change={t.signOff.change[kind]} data-end={t.signOff.changeEnds}>
      <ExactText text={text} />
    </Tag>
  );
}
