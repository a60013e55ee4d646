// The store of a session: the `codemode-store` entries on its branch. Only entries that are new get replayed.
import { branchOf, type SessionEntry, type SessionView } from "../../../api/extension.ts";
import { isObject } from "../../../base/json.ts";
import { StoreContents, type StoreWrites } from "../../../sandbox/store.ts";
import { SessionKept } from "./kept-values.ts";

export const STORE_ENTRY = "codemode-store";

function writesIn({ type, customType, data }: SessionEntry): StoreWrites | undefined {
  if (type !== "custom" || customType !== STORE_ENTRY || !isObject(data)) return undefined;
  return isObject(data.set) && Array.isArray(data.delete) ? (data as unknown as StoreWrites) : undefined;
}

export class SessionStore {
  #contents = new StoreContents();
  /** The entry up to which `#contents` has been replayed. */
  #leaf: SessionEntry | undefined;
  #kept: { sessionId: string; values: SessionKept } | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();

  keptOf(session: SessionView): SessionKept {
    const sessionId = session.getSessionId();
    if (this.#kept?.sessionId !== sessionId) this.#kept = { sessionId, values: new SessionKept(session) };
    return this.#kept.values;
  }

  contents(session: SessionView): StoreContents {
    const latest = new Map<string, unknown>();
    let [leaf, continues] = [undefined as SessionEntry | undefined, false];
    for (const entry of branchOf(session)) {
      leaf ??= entry;
      continues = entry === this.#leaf;
      if (continues) break;
      const writes = writesIn(entry);
      if (!writes) continue;
      for (const key of Object.keys(writes.set)) if (!latest.has(key)) latest.set(key, writes.set[key]);
      for (const key of writes.delete) if (!latest.has(key)) latest.set(key, undefined);
    }
    if (!continues) this.#contents = new StoreContents();
    for (const [key, value] of latest) this.#contents.put(key, value);
    this.#leaf = leaf;
    return this.#contents;
  }

  /** Scripts have the store one at a time, from first use to their end, so that none loses another's write. */
  async waitForTurn(released: Promise<void>): Promise<void> {
    const previous = this.#lastTurn;
    this.#lastTurn = previous.then(() => released);
    await previous;
  }
}
