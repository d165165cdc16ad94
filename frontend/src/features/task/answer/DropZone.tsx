import { FileText, Paperclip, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Button, IconButton } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { useServer } from "@/lib/api/server";
import { fileSize } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { type Attachment, addFiles, nameOf, sizeOf } from "./attachments";

type Props = { files: Attachment[]; onChange: (files: Attachment[]) => void; children: ReactNode };

export function DropZone({ files, onChange, children }: Props) {
  const t = useWords();
  const { limits } = useServer();
  const picker = useRef<HTMLInputElement>(null);
  const zone = useRef<HTMLDivElement>(null);
  const [problems, setProblems] = useState<string[]>([]);

  function offer(offered: File[], folders: string[] = []) {
    const added = addFiles(files, offered, limits, t);
    onChange(added.files);
    setProblems([...folders.map(t.files.folder), ...added.problems]);
  }

  const dragging = useFileDrop((dropped) => {
    const folders = [...dropped.items]
      .flatMap((item) => item.webkitGetAsEntry() ?? [])
      .filter((one) => one.isDirectory);
    const names = folders.map((folder) => folder.name);
    const offered = [...dropped.files].filter((file) => !names.includes(file.name));
    offer(offered, names);
    zone.current?.scrollIntoView({ block: "nearest" });
  });

  return (
    <>
      <div
        ref={zone}
        className={dragging ? "drop-zone dragging" : "drop-zone"}
        onPaste={({ clipboardData }) => {
          // Text copied from a document comes with a picture of itself, which nobody means to attach.
          if (clipboardData.files.length > 0 && !clipboardData.getData("text/plain")) offer([...clipboardData.files]);
        }}
      >
        {children}
        <ul className="files">
          {files.map((file, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a File has no id, and a row has no state.
            <li className="file" key={position}>
              <FileText />
              <span className="file-facts">
                <span className="file-name">{nameOf(file)}</span>
                <span className="muted">{fileSize(sizeOf(file))}</span>
                {!(file instanceof File) && <span className="muted">{t.files.carried}</span>}
              </span>
              <IconButton
                label={t.files.remove(nameOf(file))}
                icon={X}
                onClick={() => {
                  onChange(files.toSpliced(position, 1));
                  setProblems([]);
                }}
              />
            </li>
          ))}
        </ul>
        <div className="attach">
          <Button look="quiet" icon={Paperclip} onClick={() => picker.current?.click()}>
            {t.files.attach}
          </Button>
          <span className="hint">
            <span className="drop-hint">{t.files.drop} </span>
            {t.files.limits(limits.files, fileSize(limits.total_file_bytes))}
          </span>
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              offer([...(target.files ?? [])]);
              target.value = "";
            }}
          />
        </div>
      </div>
      {files.some((file) => file instanceof File) && <p className="hint">{t.files.notInDraft}</p>}
      {problems.length > 0 && <Notice tone="bad">{problems.join("\n")}</Notice>}
    </>
  );
}

/** The whole window takes the drop, because a near miss would make the browser open the file instead. */
function useFileDrop(onDrop: (dropped: DataTransfer) => void): boolean {
  const [dragging, setDragging] = useState(false);
  const onEvent = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop") onDrop(event.dataTransfer);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      window.addEventListener(type, onEvent, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return dragging;
}
