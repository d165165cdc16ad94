import { hasStatus, isTransient } from "@/lib/api/errors";
import type { Schemas } from "@/lib/api/types";
import { tabStorage } from "@/lib/storage";
import { createStore } from "@/lib/store";
import type { Attachment } from "./attachments";

type Stored = Schemas["Draft"];
export type Content = Omit<Stored, "updated_at">;
export type Remote = { load(): Promise<Stored>; save(content: Content, replaces: string | null): Promise<Stored> };

export type DraftState = {
  /** Null until something is typed or attached. The form then starts from the earlier submission, if any. */
  content: Content | null;
  files: Attachment[] | null;
  sync: "saved" | "saving" | "failed" | "conflict";
};
type Backup = { content: Content; version: string | null; unconfirmed: Content | null };

export const SAVE_AFTER_MS = 600;
export const RETRY_AFTER_MS = 3000;

/** One person's unsent answer. Until the server has it, a copy stays in the tab's storage. */
export class Draft {
  readonly state = createStore<DraftState>({ content: null, files: null, sync: "saved" });
  private version: string | null = null;
  /** Sent, with no reply. It is sent again first, or our own save would look like another window's. */
  private unconfirmed: Content | null = null;
  private saving: Promise<void> | null = null;
  private timer: number | undefined;

  constructor(
    private readonly key: string,
    private readonly remote: Remote,
  ) {
    const backup = tabStorage.read<Backup>(key);
    if (backup) {
      this.version = backup.version;
      this.unconfirmed = backup.unconfirmed;
      this.change({ content: backup.content, sync: "saving" });
    }
  }

  /** Whether closing the tab would lose something. */
  get atRisk(): boolean {
    const { sync, files } = this.state.get();
    return sync !== "saved" || !!files?.some((file) => file instanceof File);
  }

  edit(content: Content) {
    const { sync } = this.state.get();
    this.change({ content, sync: sync === "saved" ? "saving" : sync });
    this.saveIn(SAVE_AFTER_MS);
  }

  attach(files: Attachment[]) {
    this.change({ files });
  }

  /** Take the server's copy, unless this one has changes of its own. */
  async refresh() {
    const before = this.state.get();
    if (before.sync !== "saved") return void this.flush();
    const stored = await this.remote.load();
    if (this.state.get().content === before.content) this.adopt(stored);
  }

  /** Whether `shown` may be submitted. That deletes the server's draft, so another window's newer one is a conflict. */
  async isLatest(shown: Content): Promise<boolean> {
    await this.flush();
    if (this.state.get().sync === "saved") {
      const { updated_at } = await this.remote.load();
      if (updated_at && updated_at !== this.version) this.change({ content: shown, sync: "conflict" });
    }
    return this.state.get().sync !== "conflict";
  }

  async resolveConflict(keep: "mine" | "theirs") {
    const stored = await this.remote.load();
    if (keep === "theirs") return this.adopt(stored);
    this.version = stored.updated_at;
    this.change({ sync: "saving" });
    await this.flush();
  }

  /** Save now. It never rejects: `sync` says how it went. */
  flush(): Promise<void> {
    this.cancelTimer();
    this.saving ??= this.saveUntilCurrent().finally(() => {
      this.saving = null;
    });
    return this.saving;
  }

  /** The server drops its copy with any accepted answer. Text that was not that answer, as when declining, is kept. */
  accepted(text: string) {
    const { content } = this.state.get();
    if (content && content.text !== text) return this.edit(content);
    this.cancelTimer();
    this.version = this.unconfirmed = null;
    this.change({ content: null, files: null, sync: "saved" });
  }

  private async saveUntilCurrent() {
    while (["saving", "failed"].includes(this.state.get().sync)) {
      const sending = this.unconfirmed ?? (this.state.get().content as Content);
      this.unconfirmed = sending;
      this.change({});
      try {
        this.version = (await this.remote.save(sending, this.version)).updated_at;
        this.unconfirmed = null;
        this.change({ sync: this.state.get().content === sending ? "saved" : "saving" });
      } catch (error) {
        if (isTransient(error)) this.saveIn(RETRY_AFTER_MS);
        else if (!hasStatus(error, 401)) this.unconfirmed = null;
        return this.change({ sync: hasStatus(error, 409) ? "conflict" : "failed" });
      }
    }
  }

  /** A running timer is left alone, so that someone who never pauses is saved too. */
  private saveIn(milliseconds: number) {
    this.timer ??= window.setTimeout(() => this.flush(), milliseconds);
  }

  private cancelTimer() {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private adopt({ updated_at, ...content }: Stored) {
    this.version = updated_at;
    this.change({ content: updated_at ? content : null, sync: "saved" });
  }

  private change(changes: Partial<DraftState>) {
    const next = { ...this.state.get(), ...changes };
    const backup = { content: next.content, version: this.version, unconfirmed: this.unconfirmed };
    tabStorage.write(this.key, next.sync === "saved" ? undefined : backup);
    this.state.set(next);
  }
}
