// What a person is asked about a call that has no grant, and what they may answer.
import type { JsonObject } from "../base/json.ts";
import { escaped } from "../base/terminal.ts";
import { clipMiddle, count } from "../base/text.ts";

/** Long strings share this among the calls of a question. */
const SHOWN_STRING_CHARS = { all: 8000, most: 2000, least: 250 };
const STRINGS_IN_A_LINE = 10;

/** How far a yes reaches. All but `once` cover later calls of the same tool. */
export type Grant = "once" | "script" | "session" | "always";
export type Decision = Grant | "refuse";

export interface AskedCall {
  /** The call's id. A script's calls are `<parent id>/<n>`. */
  id: string;
  tool: string;
  args: JsonObject;
}

export interface ApprovalRequest extends AskedCall {
  /** Aborts when the answer is no longer needed. */
  signal: AbortSignal;
  /** The grants that can be kept here. Any other counts as `once`. */
  choices: Grant[];
  /** Gives this call and those that wait with it. For an approver that calls this, the decision covers them all. */
  gather(): Promise<AskedCall[]>;
}

/** One that throws could not ask, and its message says why. */
export type Approver = (request: ApprovalRequest) => Promise<Decision>;

type Shown = Pick<AskedCall, "tool" | "args">;

/** A line for each call with the real tool and arguments, for the person who decides. What is long is cut in the open. */
export function describeCalls(calls: readonly Shown[]): string {
  const { all, most, least } = SHOWN_STRING_CHARS;
  const chars = Math.max(least, Math.min(most, Math.floor(all / calls.length)));
  const cut = (text: string, most: number) =>
    text.length > most ? `${clipMiddle(text, most)} [${count(text.length)} characters in all]` : text;
  const shorten = (_key: string, value: unknown) => (typeof value === "string" ? cut(value, chars) : value);
  const line = ({ tool, args }: Shown) => `${tool} ${cut(JSON.stringify(args, shorten), STRINGS_IN_A_LINE * chars)}`;
  return calls.map((call) => escaped(line(call))).join("\n");
}

export const describeRequest = (request: Shown): string => describeCalls([request]);

/** What a grant beyond `once` would cover. */
export const theseTools = (calls: readonly Shown[]): string =>
  calls.every(({ tool }) => tool === calls[0]?.tool) ? "this tool" : "these tools";
