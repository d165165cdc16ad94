import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, Eye, EyeOff, FileImage, FileText } from "lucide-react";
import { useEffect, useState } from "react";
import { IconButton } from "@/components/Button";
import { Markdown } from "@/components/Markdown";
import { Problem } from "@/components/Notice";
import { Pending } from "@/components/Placeholder";
import type { Artifact } from "@/lib/api/types";
import { fileSize } from "@/lib/format";
import { useWords } from "@/lib/i18n";
import { download, fetchFile, opensByItself, previewKind, readText } from "./content";
import { Hash } from "./Hash";
import "./files.css";

/** With `plain`, Markdown files are previewed as their source. */
export function FileList({ files, plain = false }: { files: Artifact[]; plain?: boolean }) {
  if (files.length === 0) return null;
  return (
    <ul className="files">
      {files.map((file) => (
        <FileRow key={file.id} file={file} plain={plain} />
      ))}
    </ul>
  );
}

type Props = { file: Artifact; plain: boolean };

function FileRow({ file, plain }: Props) {
  const t = useWords();
  const name = file.original_filename;
  const kind = previewKind(file);
  const [shown, setShown] = useState(opensByItself(file));
  const saving = useMutation({ mutationFn: () => download(file) });
  return (
    <li>
      <div className="file">
        {kind === "image" ? <FileImage /> : <FileText />}
        <span className="file-facts">
          <span className="file-name">{name}</span>
          <span className="muted">{fileSize(file.file_size_bytes)}</span>
          <Hash value={file.sha256_hash} />
        </span>
        {kind && (
          <IconButton
            label={t.files.preview(name)}
            icon={shown ? EyeOff : Eye}
            aria-expanded={shown}
            onClick={() => setShown(!shown)}
          />
        )}
        <IconButton
          label={t.files.download(name)}
          icon={Download}
          aria-busy={saving.isPending}
          onClick={() => saving.isPending || saving.mutate()}
        />
      </div>
      <Problem error={saving.error} />
      {shown && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long preview scrolls, and the keyboard must reach it.
        <div className="preview" tabIndex={0}>
          <Preview file={file} plain={plain} />
        </div>
      )}
    </li>
  );
}

function Preview({ file, plain }: Props) {
  const t = useWords();
  const content = useQuery({
    queryKey: ["file", file.id],
    queryFn: () => fetchFile(file).then(async (bytes) => (previewKind(file) === "text" ? readText(bytes) : bytes)),
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (content.data === undefined) return <Pending query={content} />;
  if (content.data === null) return <p className="muted">{t.files.notUtf8}</p>;
  if (content.data instanceof File) return <Picture file={content.data} />;
  return <Markdown text={content.data} plain={plain || !/\.(md|markdown)$/i.test(file.original_filename)} />;
}

function Picture({ file }: { file: File }) {
  const t = useWords();
  const [url, setUrl] = useState<string>();
  const [broken, setBroken] = useState(false);
  useEffect(() => {
    const made = URL.createObjectURL(file);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  if (broken) return <p className="muted">{t.files.noPreview}</p>;
  return <img src={url} alt={file.name} onError={() => setBroken(true)} />;
}
