// Calls that a rate limit turned away are sent again, and their server's other calls wait too.
import type { CallOutcome, Fault } from "../../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import { statedDelayIn, tellsOfRateLimit, tellsOfWork } from "./error-texts.ts";
import { errorOf, hasEffects } from "./knowledge.ts";

const FIRST_BACKOFF_MS = 500;
/** Clocks differ, and a call that comes a moment early is turned away for another whole delay. */
const MARGIN_MS = 50;
/** A message is short. Longer text is a page or a log, which may speak of anything. */
const MAX_MESSAGE_CHARS = 2000;

/** How long to wait before a failed call is sent again, or `undefined` if it must not be. */
export function retryDelayOf(
  tool: ToolSpec,
  answer: CallOutcome,
  fault: Fault | undefined,
  tries: number,
): number | undefined {
  if (typeof fault?.retryAfterMs === "number") return fault.retryAfterMs;
  // A command's output tells of whatever the command called, and not of the command.
  const isOwnAnswer = isMcpTool(tool) || (!fault && answer.result.structuredContent === undefined);
  const error = isOwnAnswer ? errorOf(answer) : "";
  const text = error.length <= MAX_MESSAGE_CHARS ? error : "";
  if (hasEffects(tool)) return tellsOfWork(text) ? undefined : statedDelayIn(text);
  const isLimited = fault?.retryAfterMs === null || tellsOfRateLimit(text);
  return statedDelayIn(text) ?? (isLimited ? FIRST_BACKOFF_MS * 2 ** (tries - 1) : undefined);
}

/** Holds one server's calls back until its delay is over, and then lets the oldest go first, so that none starves. */
class Gate {
  opensAt = 0;
  readonly #waiting = new Set<{ since: number; pass(): void }>();
  #timer: NodeJS.Timeout | undefined;

  closeFor(ms: number): void {
    this.opensAt = Math.max(this.opensAt, Date.now() + ms + MARGIN_MS);
  }

  async wait(since: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<void>();
    const waiter = { since, pass: resolve };
    this.#waiting.add(waiter);
    this.#timer ??= setTimeout(() => this.#open(), this.opensAt - Date.now());
    signal.addEventListener("abort", () => resolve(), { once: true });
    await promise;
    this.#waiting.delete(waiter);
    if (this.#waiting.size === 0) this.#timer = void clearTimeout(this.#timer);
    signal.throwIfAborted();
  }

  #open(): void {
    const leftMs = this.opensAt - Date.now();
    this.#timer = leftMs > 0 ? setTimeout(() => this.#open(), leftMs) : undefined;
    if (leftMs <= 0) for (const { pass } of [...this.#waiting].sort((a, b) => a.since - b.since)) pass();
  }
}

export const serverOf = ({ name, namespace }: ToolSpec): string => namespace?.name ?? name;

/** A session's gates. A server has one only once it has turned a call away. */
export class RateLimits {
  readonly #gates = new Map<string, Gate>();

  /** The server's gate, while it is closed. */
  closedGateOf(tool: ToolSpec): Gate | undefined {
    const gate = this.#gates.get(serverOf(tool));
    return gate && gate.opensAt > Date.now() ? gate : undefined;
  }

  close(tool: ToolSpec, ms: number): void {
    const gate = this.#gates.get(serverOf(tool)) ?? new Gate();
    this.#gates.set(serverOf(tool), gate);
    gate.closeFor(ms);
  }
}
