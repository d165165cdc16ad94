const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TIME_UNITS = [
  ["year", 365 * DAY],
  ["month", 30 * DAY],
  ["day", DAY],
  ["hour", 60 * MINUTE],
  ["minute", MINUTE],
] as const;

/** "3 hours ago" or "in 2 days". Null within a minute of now. */
export function relativeTime(moment: string, now: number, locale: string): string | null {
  const ahead = Date.parse(moment) - now;
  const found = TIME_UNITS.find(([, length]) => Math.abs(ahead) >= length);
  if (!found) return null;
  return new Intl.RelativeTimeFormat(locale).format(
    Math.sign(ahead) * Math.round(Math.abs(ahead) / found[1]),
    found[0],
  );
}

export function fullTime(moment: string, locale: string): string {
  return new Date(moment).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
}

/** In the server's units, so that a 50 MB limit reads as 50 MB. */
export function fileSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const [amount, unit] = bytes < 1024 ** 2 ? [bytes / 1024, "KB"] : [bytes / 1024 ** 2, "MB"];
  return `${Number(amount.toFixed(1))} ${unit}`;
}

/** "legal_counsel" reads as "Legal counsel". */
export function roleName(role: string): string {
  const words = role.replaceAll("_", " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Lower numbers come first, and the server's default is 5. */
export function priorityLevel(priority: number) {
  if (priority <= 1) return "urgent";
  if (priority < 5) return "high";
  return priority === 5 ? "normal" : "low";
}

export const isUnanswered = (status: string) => ["pending", "claimed", "rework_requested"].includes(status);
