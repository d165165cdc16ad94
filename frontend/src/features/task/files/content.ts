import { unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import type { Artifact } from "@/lib/api/types";

const MB = 1024 ** 2;
// SVG is left out on purpose: it can hold scripts, so it is shown as its source.
const IMAGE = /\.(png|jpe?g|gif|webp|avif)$/i;
const TEXT_NAME = /\.(md|markdown|ya?ml|toml|log|ini|sql|tsx?|jsonl)$/i;
const TEXT_TYPE = /^text\/|[/+](json|xml|javascript|x-sh)$/;

type Described = Pick<Artifact, "original_filename" | "mime_type" | "file_size_bytes">;

export function previewKind({ original_filename: name, mime_type: type, file_size_bytes: size }: Described) {
  if (IMAGE.test(name)) return size <= 20 * MB ? "image" : null;
  return (TEXT_NAME.test(name) || TEXT_TYPE.test(type)) && size <= MB ? "text" : null;
}

export const opensByItself = (file: Described) => previewKind(file) === "image" && file.file_size_bytes <= 2 * MB;

/** Always typed as plain bytes, so that opening its blob: address can run nothing. */
export async function fetchFile({ id, original_filename }: Artifact): Promise<File> {
  const options = { params: { path: { artifact_id: id } }, parseAs: "blob" } as const;
  const bytes = await unwrap(api.GET("/api/v1/artifacts/{artifact_id}/download", options));
  return new File(bytes ? [bytes] : [], original_filename, { type: "application/octet-stream" });
}

/** Null for another encoding, which would show wrong characters. */
export async function readText(file: Blob): Promise<string | null> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return null;
  }
}

export async function download(artifact: Artifact) {
  const href = URL.createObjectURL(await fetchFile(artifact));
  Object.assign(document.createElement("a"), { href, download: artifact.original_filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
