// One script's use of its session's store and kept values: opened at first use, and committed if the script succeeds.
import type { ExtensionApi, SessionView } from "../../../api/extension.ts";
import type { Limits } from "../../../base/limits.ts";
import { type KeptValues, StoreContents, StoreDraft } from "../../../sandbox/store.ts";
import { SessionKept } from "./kept-values.ts";
import { type SessionStore, STORE_ENTRY } from "./session-store.ts";

/** Gives what a script keeps a place of its own on the branch, so that a fork from before the script lacks it. */
const KEPT_ENTRY = "codemode-kept";

export class ScriptStore {
  readonly #api: ExtensionApi;
  readonly #shared: SessionStore;
  readonly #session: SessionView | undefined;
  readonly #limits: Limits;
  readonly #turn = Promise.withResolvers<void>();
  #draft: StoreDraft | undefined;
  #hasKept = false;
  #usedKept: SessionKept | undefined;

  /** Without a session, what the script stores or keeps lasts as long as it does. */
  constructor(api: ExtensionApi, shared: SessionStore, session: SessionView | undefined, limits: Limits) {
    this.#api = api;
    this.#shared = shared;
    this.#session = session;
    this.#limits = limits;
  }

  get #kept(): SessionKept {
    this.#usedKept ??= this.#session ? this.#shared.keptOf(this.#session) : new SessionKept(undefined);
    return this.#usedKept;
  }

  /** Settles once what the script kept is on the disk. */
  get saving(): Promise<void> | undefined {
    return this.#usedKept?.saving;
  }

  /** Whether the script saved something that no later one will find. */
  get isLost(): boolean {
    return !this.#session && (!!this.#draft?.writes || this.#hasKept);
  }

  readonly kept: KeptValues = {
    keys: () => this.#kept.keys(),
    get: (key) => this.#kept.get(key),
    set: (key, json) => {
      if (this.#session && !this.#hasKept) this.#api.appendEntry(KEPT_ENTRY, {});
      this.#hasKept = true;
      this.#kept.set(key, json, this.#limits);
    },
  };

  readonly keepOutput = (text: string): string | undefined =>
    this.#session && this.#kept.keepOutput(text, this.#limits);

  readonly open = async (signal: AbortSignal, mayWrite: boolean): Promise<StoreDraft> => {
    const session = this.#session;
    if (session && mayWrite) await this.#shared.waitForTurn(this.#turn.promise);
    signal.throwIfAborted();
    this.#draft = new StoreDraft(session ? this.#shared.contents(session) : new StoreContents());
    return this.#draft;
  };

  commit(): void {
    if (this.#session && this.#draft?.writes) this.#api.appendEntry(STORE_ENTRY, this.#draft.writes);
  }

  /** Lets the next script that writes have its turn. */
  release(): void {
    this.#turn.resolve();
  }
}
