// One piece of work for a client, over all the requests that it takes. It waits where it is, and is never run twice.
// Before protocol 2026-07-28 a question is sent in the middle of the request. From then on a question ends the request,
// and the client sends it again with the answer: a round.
import { type ElicitRequestParams, inputResponse, type ServerContext } from "@modelcontextprotocol/server";
import { MAX_TIMER_MS } from "../../base/limits.ts";
import { until } from "../../base/until.ts";
import type { Answer } from "../../core/mcp/questions.ts";
import type { Peer } from "./peer.ts";

interface Pending {
  params: ElicitRequestParams;
  signal: AbortSignal;
  resolve(answer: Answer): void;
}

export type Step<Result> = { result: Result } | { questions: ElicitRequestParams[] };

export class Conversation<Result = unknown> {
  readonly peer: Peer;
  readonly finished: Promise<Result>;
  /** The request that is open. There is none between rounds. */
  request: ServerContext | undefined;
  /** Whether a question went unasked because the client takes no more rounds. */
  ranOutOfRounds = false;
  readonly #stopping = new AbortController();
  #roundsLeft: number;
  #queued: Pending[] = [];
  #sent: Pending[] = [];
  #onQuestion: (() => void) | undefined;

  constructor(peer: Peer, request: ServerContext, work: (conversation: Conversation<Result>) => Promise<Result>) {
    this.peer = peer;
    this.request = request;
    this.#roundsLeft = peer.rounds;
    this.finished = work(this);
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get roundsLeft(): number {
    return this.#roundsLeft;
  }

  stop(): void {
    this.#stopping.abort();
  }

  throwIfOutOfRounds(): void {
    if (this.#roundsLeft > 0) return;
    this.ranOutOfRounds = true;
    throw new Error(`this client takes no more than ${this.peer.rounds} questions in one call`);
  }

  /** Only `signal` bounds the wait for the person. */
  async elicit(params: ElicitRequestParams, signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    if (this.peer.era === "legacy") {
      const options = { signal, timeout: MAX_TIMER_MS };
      return (
        (await this.request?.mcpReq.send({ method: "elicitation/create", params }, options)) ?? { action: "cancel" }
      );
    }
    this.throwIfOutOfRounds();
    const { promise, resolve } = Promise.withResolvers<Answer>();
    this.#queued.push({ params, signal, resolve });
    this.#onQuestion?.();
    return until(signal, promise);
  }

  /** Takes the request's answers, and gives the result or the next questions. Answers go by each question's index. */
  async next(request: ServerContext): Promise<Step<Result>> {
    this.request = request;
    for (const [index, { resolve }] of this.#sent.splice(0).entries()) {
      const answer = inputResponse(request.mcpReq.inputResponses, String(index));
      resolve(answer.kind === "elicit" ? { action: answer.action, content: answer.content } : { action: "cancel" });
    }
    const step = Promise.withResolvers<Step<Result>>();
    this.finished.then((result) => step.resolve({ result }), step.reject);
    this.#onQuestion = () => {
      this.#sent = this.#queued.splice(0).filter(({ signal }) => !signal.aborted);
      if (this.#sent.length === 0) return;
      this.#onQuestion = undefined;
      this.#roundsLeft--;
      step.resolve({ questions: this.#sent.map(({ params }) => params) });
    };
    this.#onQuestion();
    return step.promise.finally(() => {
      this.request = undefined;
    });
  }
}
