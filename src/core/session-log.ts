// A session as a tree of entries. The branch is the path from the leaf to the root, and new entries go under the leaf.
import { randomUUID } from "node:crypto";
import type { SessionEntry, SessionView } from "../api/extension.ts";

export interface Session extends SessionView {
  /** Gives the new entry's id. */
  append(fields: Omit<SessionEntry, "id" | "parentId">): string;
}

export class SessionLog implements Session {
  readonly #id: string;
  readonly #entries: Map<string, SessionEntry>;
  readonly #save: ((entry: SessionEntry) => void) | undefined;
  #leafId: string | null;

  /** With no arguments, a session in memory. It resumes at the last of `entries`. */
  constructor(id: string = randomUUID(), entries: readonly SessionEntry[] = [], save?: (entry: SessionEntry) => void) {
    this.#id = id;
    this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    this.#save = save;
    this.#leafId = entries.at(-1)?.id ?? null;
  }

  getSessionId(): string {
    return this.#id;
  }

  getLeafId(): string | null {
    return this.#leafId;
  }

  getEntry(id: string): SessionEntry | undefined {
    return this.#entries.get(id);
  }

  /** Goes on from an earlier entry. The entries after it stay, on their own branch. */
  fork(entryId: string): void {
    if (!this.#entries.has(entryId)) throw new Error(`The session has no entry ${entryId}`);
    this.#leafId = entryId;
  }

  append(fields: Omit<SessionEntry, "id" | "parentId">): string {
    const entry = {
      id: randomUUID().slice(-12),
      parentId: this.#leafId,
      timestamp: new Date().toISOString(),
      ...fields,
    };
    this.#save?.(entry);
    this.#entries.set(entry.id, entry);
    this.#leafId = entry.id;
    return entry.id;
  }
}
