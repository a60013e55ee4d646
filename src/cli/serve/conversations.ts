// A client's work in progress. Owns each conversation until its result is delivered, or the client has given up on it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type InputRequiredResult, inputRequired, type ServerContext } from "@modelcontextprotocol/server";
import { Conversation } from "./conversation.ts";
import type { Peer } from "./peer.ts";

/** How long a conversation is kept for a client that was asked and has not come back. */
const PARKED_MS = 30 * 60_000;
/** Each holds a worker, and other scripts must still get one. */
const MAX_PARKED = 16;
/** A client that answers by itself has come back by then. */
const ANSWER_GRACE_MS = 1000;

interface Parked<Result> {
  conversation: Conversation<Result>;
  since: number;
  expiry: NodeJS.Timeout;
}

export class Conversations<Result> {
  readonly #live = new Set<Conversation<Result>>();
  /** By the ticket that the client sends back with its answer. */
  readonly #parked = new Map<string, Parked<Result>>();
  readonly #ending = new Set<Promise<unknown>>();
  readonly #onUnheard: (result: Result) => void;

  /** `onUnheard` gets each result that its client will never see. */
  constructor(onUnheard: (result: Result) => void = () => {}) {
    this.#onUnheard = onUnheard;
  }

  get isIdle(): boolean {
    return this.#live.size + this.#ending.size === 0;
  }

  /** `reply` gets no result for an answer that comes after its conversation has ended. */
  async serve<Reply>(
    peer: Peer,
    request: ServerContext,
    work: (conversation: Conversation) => Promise<Result>,
    reply: (result: Result | undefined) => Reply,
  ): Promise<Reply | InputRequiredResult> {
    const ticket = peer.era === "modern" ? request.mcpReq.requestState<string>() : undefined;
    const conversation = ticket === undefined ? new Conversation<Result>(peer, request, work) : this.#unpark(ticket);
    if (!conversation) return reply(undefined);
    this.#live.add(conversation);
    // Over HTTP a result has no way back once its connection has closed.
    const signals = [request.mcpReq.signal, request.http?.req?.signal];
    const giveUp = () => this.#giveUp(conversation);
    for (const signal of signals) signal?.addEventListener("abort", giveUp);
    if (signals.some((signal) => signal?.aborted)) giveUp();
    let isParked = false;
    try {
      const step = await conversation.next(request);
      if (!this.#live.has(conversation)) throw new Error("The call was cancelled.");
      if ("result" in step) return reply(step.result);
      isParked = true;
      const questions = step.questions.map((params, index) => [index, { method: "elicitation/create", params }]);
      return inputRequired({ requestState: this.#park(conversation), inputRequests: Object.fromEntries(questions) });
    } finally {
      for (const signal of signals) signal?.removeEventListener("abort", giveUp);
      if (!isParked) this.#live.delete(conversation);
    }
  }

  /**
   * For a client that starts something new. One that drops a question says nothing, so this is the only sign of it.
   * Resolves when all that the client has given up on has ended.
   */
  async moveOn(signal: AbortSignal): Promise<void> {
    for (const [ticket, { since }] of [...this.#parked]) {
      const due = since + ANSWER_GRACE_MS;
      while (this.#parked.has(ticket) && performance.now() < due) await sleep(20);
      if (signal.aborted) return;
      this.#giveUp(this.#unpark(ticket));
    }
    // Work that was given up is itself among what is ending, and must not wait for itself.
    if (!signal.aborted) await Promise.all(this.#ending);
  }

  async close(): Promise<void> {
    for (const ticket of this.#parked.keys()) this.#unpark(ticket);
    for (const conversation of this.#live) this.#giveUp(conversation);
    await Promise.all(this.#ending);
  }

  #giveUp(conversation: Conversation<Result> | undefined): void {
    if (!conversation || !this.#live.delete(conversation)) return;
    conversation.stop();
    const ending = conversation.finished.then(this.#onUnheard, () => {}).finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
  }

  #park(conversation: Conversation<Result>): string {
    const [oldest = ""] = this.#parked.keys();
    if (this.#parked.size >= MAX_PARKED) this.#giveUp(this.#unpark(oldest));
    const ticket = randomUUID();
    const expiry = setTimeout(() => this.#giveUp(this.#unpark(ticket)), PARKED_MS).unref();
    this.#parked.set(ticket, { conversation, since: performance.now(), expiry });
    return ticket;
  }

  #unpark(ticket: string): Conversation<Result> | undefined {
    const parked = this.#parked.get(ticket);
    this.#parked.delete(ticket);
    clearTimeout(parked?.expiry);
    return parked?.conversation;
  }
}
