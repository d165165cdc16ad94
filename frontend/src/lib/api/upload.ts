import { ApiError } from "./errors";
import { withToken } from "./session";

/** Built by hand, because FormData would turn every newline in the text into CRLF, and so change its hash. */
export function multipart(fields: Record<string, string | string[]>, files: File[]): Blob {
  const boundary = crypto.getRandomValues(new Uint32Array(4)).join("");
  const head = (names: string) => `--${boundary}\r\nContent-Disposition: form-data; ${names}\r\n\r\n`;
  const quoted = (name: string) => name.replace(/["\r\n]/g, encodeURIComponent).replaceAll("\\", "\\\\");
  const parts = [
    ...Object.entries(fields).flatMap(([name, values]) =>
      [values].flat().flatMap((value) => [head(`name="${name}"`), value, "\r\n"]),
    ),
    ...files.flatMap((file) => [head(`name="files"; filename="${quoted(file.name)}"`), file, "\r\n"]),
    `--${boundary}--\r\n`,
  ];
  return new Blob(parts, { type: `multipart/form-data; boundary=${boundary}` });
}

/** With XMLHttpRequest, since fetch cannot report how much has been sent. */
export async function upload(url: string, body: Blob, onProgress: (fraction: number) => void): Promise<void> {
  const response = await withToken(
    (token) =>
      new Promise((resolve, reject) => {
        const request = new XMLHttpRequest();
        request.open("POST", url);
        request.setRequestHeader("Authorization", `Bearer ${token}`);
        request.upload.onprogress = (event) => onProgress(event.loaded / body.size);
        request.onload = () => resolve(new Response(request.responseText, { status: request.status }));
        request.onerror = () => reject(new ApiError(0, "unreachable"));
        request.send(body);
      }),
  );
  if (!response.ok) throw ApiError.from(response.status, await response.json().catch(() => null));
}
