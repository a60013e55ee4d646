// Asks the client's user about a call. Either way the script waits where it is: it is never run a second time.
import { randomUUID } from "node:crypto";
import {
  type CallToolResult,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { textBlock } from "../../base/content.ts";
import { MAX_TIMER_MS } from "../../base/limits.ts";
import { type ApprovalRequest, type Approver, type Decision, describeRequest } from "../../core/approval-request.ts";
import type { CallOptions } from "../../core/call-scope.ts";

/** How long a call is kept for a client that was asked and has not come back. */
const PARKED_MS = 30 * 60_000;

function question(request: ApprovalRequest, offersSession: boolean): ElicitRequestFormParams {
  const session = { type: "boolean", title: "Allow this tool for the rest of the session", default: false } as const;
  return {
    message: `Allow this call?\n${describeRequest(request)}`,
    requestedSchema: { type: "object", properties: offersSession ? { session } : {} },
    _meta: { approvalId: request.id },
  };
}

const decisionOf = ({ action, content }: { action?: string; content?: Record<string, unknown> }): Decision =>
  action !== "accept" ? "refuse" : content?.session === true ? "session" : "once";

/** Before protocol 2026-07-28, a server can ask in the middle of a call. The script's deadline bounds the wait. */
export const askDuringCall =
  ({ mcpReq }: ServerContext, offersSession: boolean): Approver =>
  async (request) => {
    const params = question(request, offersSession);
    return decisionOf(
      await mcpReq.send({ method: "elicitation/create", params }, { signal: request.signal, timeout: MAX_TIMER_MS }),
    );
  };

type Start = (current: () => ServerContext, options: CallOptions) => Promise<CallToolResult>;

interface Asking {
  request: ApprovalRequest;
  decide(decision: Decision): void;
}

/** One call, over all the requests that it takes. */
class LongCall {
  request: ServerContext;
  readonly stop = new AbortController();
  readonly #result: Promise<{ result: CallToolResult }>;
  readonly #questions: Asking[] = [];
  #onQuestion = (): void => {};

  constructor(request: ServerContext, start: Start) {
    const approver: Approver = (request) =>
      new Promise((decide) => {
        request.signal.addEventListener("abort", () => decide("refuse"));
        this.#questions.push({ request, decide });
        this.#onQuestion();
      });
    this.request = request;
    this.#result = start(() => this.request, { signal: this.stop.signal, approver }).then((result) => ({ result }));
  }

  /** The result, or the next thing to ask. Only while a request is open can the client cancel through it. */
  async next(request: ServerContext): Promise<{ result: CallToolResult } | Asking> {
    const cancel = () => this.stop.abort();
    this.request = request;
    request.mcpReq.signal.addEventListener("abort", cancel);
    const asked = new Promise<Asking>((resolve) => {
      this.#onQuestion = () => {
        const asking = this.#questions.shift();
        if (asking?.request.signal.aborted) this.#onQuestion();
        else if (asking) {
          this.#onQuestion = () => {};
          resolve(asking);
        }
      };
      this.#onQuestion();
    });
    return Promise.race([this.#result, asked]).finally(() =>
      request.mcpReq.signal.removeEventListener("abort", cancel),
    );
  }
}

/** From protocol 2026-07-28, a question ends the request, and the client sends it again with the answer. */
export class ParkedCalls {
  readonly #parked = new Map<string, { call: LongCall; asking: Asking; expiry: NodeJS.Timeout }>();

  async serve(
    request: ServerContext,
    offersSession: boolean,
    start: Start,
  ): Promise<CallToolResult | InputRequiredResult> {
    const ticket = request.mcpReq.requestState<string>();
    const parked = ticket === undefined ? undefined : this.#take(ticket);
    if (ticket !== undefined && !parked) {
      return {
        isError: true,
        content: [
          textBlock(
            "This approval has expired or was already used. The script was not run again, and its earlier calls are not undone.",
          ),
        ],
      };
    }
    const answer = inputResponse(request.mcpReq.inputResponses, "approval");
    parked?.asking.decide(decisionOf(answer.kind === "elicit" ? answer : {}));
    const call = parked?.call ?? new LongCall(request, start);
    const step = await call.next(request);
    if ("result" in step) return step.result;

    const requestState = randomUUID();
    const expiry = setTimeout(() => this.#take(requestState)?.call.stop.abort(), PARKED_MS).unref();
    this.#parked.set(requestState, { call, asking: step, expiry });
    return inputRequired({
      requestState,
      inputRequests: { approval: inputRequired.elicit(question(step.request, offersSession)) },
    });
  }

  close(): void {
    for (const ticket of this.#parked.keys()) this.#take(ticket)?.call.stop.abort();
  }

  #take(ticket: string) {
    const parked = this.#parked.get(ticket);
    this.#parked.delete(ticket);
    clearTimeout(parked?.expiry);
    return parked;
  }
}
