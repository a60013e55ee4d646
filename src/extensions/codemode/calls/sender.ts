// Sends a script's calls to the host: each once, or again while a rate limit turns it away.
import type { CallOutcome, OnUpdate } from "../../../api/extension.ts";
import type { ToolSpec } from "../../../api/tool.ts";
import { textOf } from "../../../base/content.ts";
import type { JsonObject } from "../../../base/json.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { duration, plural, tail } from "../../../base/text.ts";
import type { Journal } from "../resume/journal.ts";
import { detached } from "./identity.ts";
import type { ScriptFacts, ToolKnowledge } from "./knowledge.ts";
import { type RateLimits, retryDelayOf, serverOf } from "./rate-limits.ts";
import { type CallRecord, outcomeOf } from "./record.ts";

const TAIL_CHARS = 2000;
/** A server that states no real delay again and again is not flooded. */
const [QUICK_TRIES, SLOW_RETRY_MS] = [5, 1000];

export interface SenderOptions {
  limits: Limits;
  knowledge: ToolKnowledge;
  script: ScriptFacts;
  journal: Journal;
  rateLimits: RateLimits;
  execute(name: string, args: JsonObject, options: { signal: AbortSignal; onUpdate?: OnUpdate }): Promise<CallOutcome>;
  /** Called when a record that is still open has changed. */
  onChange(): void;
}

export class Sender {
  readonly #options: SenderOptions;
  readonly #retries = new Map<string, number>();

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  /** Keeps `call.outcomeSoFar` true at every moment, as the script may end at any. */
  async send(call: CallRecord, tool: ToolSpec, args: JsonObject, signal: AbortSignal): Promise<CallOutcome> {
    const { limits, knowledge, script, journal, rateLimits, execute, onChange } = this.#options;
    const onUpdate: OnUpdate = ({ content }) => {
      call.live = { tail: detached(tail(textOf(content), TAIL_CHARS)) };
      onChange();
    };
    call.sentAt = performance.now();
    const latestAt = Date.now() + limits.rateLimitWaitMs;
    for (let tries = 1; ; tries++) {
      const gate = rateLimits.closedGateOf(tool);
      if (gate && (tries > 1 || gate.opensAt <= latestAt)) {
        call.live = { retryAt: gate.opensAt };
        onChange();
        await gate.wait(call.sentAt, signal);
        call.live = undefined;
      }
      if (tries > 1) this.#noteRetry(serverOf(tool));
      signal.throwIfAborted();
      await journal.noteSending(call);
      signal.throwIfAborted();
      call.outcomeSoFar = "unknown";
      const answer = await execute(tool.name, args, { signal, onUpdate });
      const fault = answer.isError ? (answer.fault ?? knowledge.faultIn?.(tool, answer)) : undefined;
      call.id = answer.toolCall.id;
      call.outcomeSoFar = outcomeOf(answer, fault, signal.aborted);
      const didNothing = call.outcomeSoFar === "refused" || typeof fault?.retryAfterMs !== "undefined";
      const delayMs = didNothing ? retryDelayOf(tool, answer, fault, tries) : undefined;
      if (fault?.message) throw new Error(fault.message);
      if (delayMs === undefined) return answer;
      const limited = `${serverOf(tool)} is rate limited for ${duration(delayMs)} more`;
      if (Date.now() + delayMs > latestAt) {
        const text = `${limited}, which would pass ${theLimit(limits, "rateLimitWaitMs", "ms")}.`;
        script.note(text, `${serverOf(tool)} gave up`);
        return answer;
      }
      call.outcomeSoFar = "unsent";
      journal.noteTurnedAway(call);
      rateLimits.close(tool, Math.max(delayMs, tries < QUICK_TRIES ? 0 : SLOW_RETRY_MS));
      // This stands if the script ends during the wait.
      script.note(`${limited}.`, `${serverOf(tool)} waited`);
    }
  }

  #noteRetry(server: string): void {
    const retries = (this.#retries.get(server) ?? 0) + 1;
    this.#retries.set(server, retries);
    const text = `Waited out a rate limit of ${server}, which turned away ${plural(retries, "request")}.`;
    this.#options.script.note(text, `${server} waited`);
  }
}
