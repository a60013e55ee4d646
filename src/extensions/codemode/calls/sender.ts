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
      signal.throwIfAborted();
      journal.noteSending(call);
      call.outcomeSoFar = "unknown";
      const answer = await execute(tool.name, args, { signal, onUpdate });
      const fault = answer.isError ? (answer.fault ?? knowledge.faultIn?.(tool, answer)) : undefined;
      call.id = answer.toolCall.id;
      call.outcomeSoFar = outcomeOf(answer, fault, signal.aborted);
      const didNothing = call.outcomeSoFar === "refused" || typeof fault?.retryAfterMs !== "undefined";
      const delayMs = didNothing ? retryDelayOf(tool, answer, fault, tries) : undefined;
      if (fault?.message) throw new Error(fault.message);
      if (delayMs === undefined) return answer;
      const server = serverOf(tool);
      if (Date.now() + delayMs > latestAt) {
        const limit = theLimit(limits, "rateLimitWaitMs", "ms");
        script.note(
          `${server} is rate limited for ${duration(delayMs)} more, which would pass ${limit}.`,
          `${server} gave up`,
        );
        return answer;
      }
      call.outcomeSoFar = "unsent";
      journal.noteTurnedAway(call);
      rateLimits.close(tool, delayMs);
      const retries = (this.#retries.get(server) ?? 0) + 1;
      this.#retries.set(server, retries);
      script.note(
        `Waited out a rate limit of ${server}, which turned away ${plural(retries, "request")}.`,
        `${server} waited`,
      );
    }
  }
}
