import { Tabs } from "@base-ui/react/tabs";
import { Bold, Code, Italic, List, TextQuote } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "@/components/Button";
import { Markdown } from "@/components/Markdown";
import { useWords } from "@/lib/i18n";

const FORMATS = [
  { name: "bold", icon: Bold, mark: "**" },
  { name: "italic", icon: Italic, mark: "*" },
  { name: "code", icon: Code, mark: "`" },
  { name: "list", icon: List, mark: "- " },
  { name: "quote", icon: TextQuote, mark: "> " },
] as const;

/** A mark that ends in a space starts each selected line. Any other goes around the selection. */
function format(area: HTMLTextAreaElement, mark: string) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const byLine = mark.endsWith(" ");
  const start = byLine ? value.slice(0, from).lastIndexOf("\n") + 1 : from;
  const chosen = value.slice(start, to).trimEnd();
  area.focus();
  area.setSelectionRange(start, start + chosen.length);
  // Unlike setting the value, this keeps the browser's undo history.
  document.execCommand("insertText", false, byLine ? chosen.replace(/^/gm, mark) : mark + chosen + mark);
  if (!byLine) area.setSelectionRange(start + mark.length, start + mark.length + chosen.length);
}

type Props = { label: string; placeholder: string; text: string; onChange: (text: string) => void; short?: boolean };

export function Editor({ label, placeholder, text, onChange, short }: Props) {
  const t = useWords();
  const area = useRef<HTMLTextAreaElement>(null);
  const [tab, setTab] = useState("write");
  return (
    <Tabs.Root className={short ? "editor short" : "editor"} value={tab} onValueChange={setTab}>
      <div className="editor-bar">
        <Tabs.List className="tabs grow">
          <Tabs.Tab value="write">{t.answer.write}</Tabs.Tab>
          <Tabs.Tab value="preview">{t.answer.preview}</Tabs.Tab>
        </Tabs.List>
        {tab === "write" &&
          FORMATS.map(({ name, icon, mark }) => (
            <IconButton
              key={name}
              label={t.answer.format[name]}
              icon={icon}
              onClick={() => area.current && format(area.current, mark)}
            />
          ))}
      </div>
      <Tabs.Panel value="write" keepMounted tabIndex={-1}>
        <textarea
          ref={area}
          className="editor-text"
          aria-label={label}
          placeholder={placeholder}
          value={text}
          onChange={(event) => onChange(event.target.value)}
        />
      </Tabs.Panel>
      <Tabs.Panel value="preview" className="editor-text">
        {text ? <Markdown text={text} /> : <p className="muted">{t.answer.nothingToPreview}</p>}
      </Tabs.Panel>
    </Tabs.Root>
  );
}
