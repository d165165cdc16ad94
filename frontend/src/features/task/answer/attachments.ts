import type { Artifact, Limits } from "@/lib/api/types";
import { fileSize } from "@/lib/format";
import type { Words } from "@/lib/i18n";

/** A file from this device, or one that is carried over from the earlier submission. */
export type Attachment = File | Artifact;

export const nameOf = (file: Attachment) => (file instanceof File ? file.name : file.original_filename);
export const sizeOf = (file: Attachment) => (file instanceof File ? file.size : file.file_size_bytes);

type FileLimits = Pick<Limits, "files" | "file_bytes" | "total_file_bytes">;

/** Adds what fits the server's limits, and says why the rest does not. A new version replaces a carried file. */
export function addFiles(attached: Attachment[], offered: File[], limits: FileLimits, t: Words) {
  const problems: string[] = [];
  let files = attached;
  for (const file of offered) {
    const others = files.filter((other) => !replaces(file, other));
    const total = others.reduce((sum, other) => sum + sizeOf(other), file.size);
    if (others.length >= limits.files) {
      problems.push(t.files.tooMany(file.name, limits.files));
    } else if (file.size > limits.file_bytes) {
      problems.push(t.files.tooBig(file.name, fileSize(limits.file_bytes)));
    } else if (total > limits.total_file_bytes) {
      problems.push(t.files.totalTooBig(file.name, fileSize(limits.total_file_bytes)));
    } else {
      files = [...others, file];
    }
  }
  return { files, problems };
}

/** Two different files from this device may share a name, as pasted screenshots do. */
function replaces(file: File, other: Attachment): boolean {
  if (nameOf(other) !== file.name) return false;
  return !(other instanceof File) || (other.size === file.size && other.lastModified === file.lastModified);
}
