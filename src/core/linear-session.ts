// A session in memory that never branches, and so need not keep what is superseded. It stays the same size for ever.
import { randomUUID } from "node:crypto";
import type { SessionEntry } from "../api/extension.ts";
import { STORE_ENTRY } from "../extensions/codemode/store/session-store.ts";
import type { StoreWrites } from "../sandbox/store.ts";
import type { Session } from "./session-log.ts";

/** The store is replayed from where it last stood while that entry is among these, and else from the start. */
const KEPT_ENTRIES = 1000;
const ROOT_ID = "root";

export class LinearSession implements Session {
  readonly isLinear = true;
  readonly #id = randomUUID();
  /** Oldest first. */
  readonly #entries = new Map<string, SessionEntry>();
  /** For each key of the store, the one `set` that holds its value. */
  readonly #holders = new Map<string, StoreWrites["set"]>();
  /** The values whose entries are gone. */
  readonly #oldValues: StoreWrites["set"] = Object.create(null);
  #count = 0;

  getSessionId(): string {
    return this.#id;
  }

  getLeafId(): string | null {
    return this.#count > 0 ? String(this.#count) : null;
  }

  getEntry(id: string): SessionEntry | undefined {
    if (id !== ROOT_ID) return this.#entries.get(id);
    return { id, parentId: null, type: "custom", customType: STORE_ENTRY, data: { set: this.#oldValues, delete: [] } };
  }

  append(fields: Omit<SessionEntry, "id" | "parentId">): string {
    const entry = { ...fields, parentId: this.getLeafId(), id: String(++this.#count) };
    this.#entries.set(entry.id, entry);
    if (entry.customType === STORE_ENTRY) this.#supersede(entry.data as StoreWrites);
    if (this.#entries.size > KEPT_ENTRIES) this.#dropOldest();
    return entry.id;
  }

  #supersede({ set, delete: deleted }: StoreWrites): void {
    for (const key of [...deleted, ...Object.keys(set)]) {
      delete this.#holders.get(key)?.[key];
      if (Object.hasOwn(set, key)) this.#holders.set(key, set);
      else this.#holders.delete(key);
    }
  }

  #dropOldest(): void {
    const [oldest, next] = this.#entries.values();
    if (!oldest || !next) return;
    this.#entries.delete(oldest.id);
    next.parentId = ROOT_ID;
    if (oldest.customType !== STORE_ENTRY) return;
    for (const [key, value] of Object.entries((oldest.data as StoreWrites).set)) {
      this.#oldValues[key] = value;
      this.#holders.set(key, this.#oldValues);
    }
  }
}
