// Holds the records of the session, and tells them of effects that no script of ours had. It loads at start-up, as
// such an effect may come after a restart and before the first script.
import type { HostEvents, SessionView } from "../../../api/extension.ts";
import { isWorthResuming, Records } from "./records.ts";
import { RESUME_ADVICE } from "./texts.ts";

export class RecordKeeper {
  readonly #hasEffects: (toolName: string) => boolean;
  /** By script, its calls that the host is still running. They may outlast the script. */
  readonly #ownCalls = new Map<string, number>();
  #current: { sessionId: string | undefined; records: Records } | undefined;

  constructor(hasEffects: (toolName: string) => boolean) {
    this.#hasEffects = hasEffects;
  }

  recordsOf(session: SessionView | undefined): Records {
    const sessionId = session?.getSessionId();
    if (!this.#current || this.#current.sessionId !== sessionId)
      this.#current = { sessionId, records: new Records(session) };
    return this.#current.records;
  }

  /** What the model must hear, once, if the branch's last script had effects and then died with its process. */
  async newsOfKill(session: SessionView): Promise<string | undefined> {
    const records = this.recordsOf(session);
    const [last] = await records.failedHere();
    if (!last?.wasKilled || !isWorthResuming(last)) return undefined;
    records.noteTold(last);
    return `The last codemode script was cut off when its process ended, after calls with effects. ${RESUME_ADVICE}`;
  }

  observe(
    { toolName, parentToolCallId = "", durationMs }: HostEvents["tool_execution_end"],
    session?: SessionView,
  ): void {
    if (durationMs === undefined || this.#ownCalls.has(parentToolCallId)) return;
    if (this.#ownCalls.keys().some((id) => parentToolCallId.startsWith(`${id}/`))) return;
    if (this.#hasEffects(toolName)) this.noteEffect(session);
  }

  noteEffect(session: SessionView | undefined): void {
    (session ? this.recordsOf(session) : this.#current?.records)?.noteEffect();
  }

  async asOwnCall<Answer>(scriptId: string, call: () => Promise<Answer>): Promise<Answer> {
    this.#ownCalls.set(scriptId, (this.#ownCalls.get(scriptId) ?? 0) + 1);
    try {
      return await call();
    } finally {
      const left = (this.#ownCalls.get(scriptId) ?? 1) - 1;
      if (left > 0) this.#ownCalls.set(scriptId, left);
      else this.#ownCalls.delete(scriptId);
    }
  }
}
