// Calls to the host. Only a window of them is out at once, so a runaway script fills its own heap and not the host's.
import {
  type CallRequest,
  type ErrorInfo,
  ReplyKind,
  type Report,
  type ResultFailure,
  type ServiceName,
} from "../protocol.ts";
import { watchFailure } from "./failures.ts";
import { asRecord } from "./fields.ts";
import { arrivals, errorFrom, send } from "./host.ts";
import { create, install, isArray, setPrototypeOf } from "./intrinsics.ts";
import { asMcpResult } from "./mcp-result.ts";
import { halt, reportAtEnd, run } from "./run.ts";
import { asToolList } from "./tool-list.ts";
import { toData } from "./values.ts";
import { cancelWait, closeWait, openWait, type Wait } from "./waits.ts";

/** With the count in `settings.window`, this bounds what the host holds. One value can be the argument of every call. */
const WINDOW_BYTES = 32 * 2 ** 20;

/** A call whose small reply has arrived leaves the window, so the host has work while a script still makes its calls. */
const MAX_UNREAD_REPLIES = 2000;

interface Call {
  wait: Wait;
  /** Until it is sent. */
  request: CallRequest | undefined;
  bytes: number;
  failure?: ResultFailure;
}

/** By id, until they are answered. */
const calls: (Call | undefined)[] = setPrototypeOf([undefined], null);
let made = 0;
let sent = 0;
let answered = 0;
let bytesOut = 0;
let toolCalls = 0;

/** `items.map(f)` passes `f` an index and the array too. */
export const isCallbackCall = (args: unknown[]): boolean =>
  args.length === 3 && typeof args[1] === "number" && isArray(args[2]) && Object.is(args[2][args[1]], args[0]);

function hasRoom(): boolean {
  const excess = sent - answered - run.settings.window;
  return bytesOut < WINDOW_BYTES && (excess < 0 || (excess < MAX_UNREAD_REPLIES && excess < arrivals()));
}

function sendQueued(): void {
  while (sent < made && hasRoom()) {
    const call = calls[++sent] as Call;
    try {
      call.bytes = send(call.request as CallRequest);
      call.request = undefined;
      bytesOut += call.bytes;
    } catch {
      settle(sent, ReplyKind.tooLarge, undefined);
    }
  }
}

/** The call rejects if its arguments cannot leave the VM. */
function submit(wait: Wait, name: string, given: unknown, isTool: boolean): Promise<unknown> {
  try {
    const args = toData(given, wait.label, isTool);
    const request = (isTool ? [++made, name, args, wait.stack] : [++made, name, args]) as CallRequest;
    calls[made] = { wait, request, bytes: 0 };
  } catch (error) {
    cancelWait(wait);
    wait.reject(error);
  }
  sendQueued();
  if (made - sent === 1) reportAtEnd(reportUnsent);
  return wait.promise;
}

export function callTool(name: string, label: string, stack: string | undefined, given: unknown[]): Promise<unknown> {
  if (++toolCalls > run.settings.calls) halt({ how: "tooManyCalls" });
  const wait = openWait(label, stack);
  // Further arguments go along as a list, which the host refuses with the tool's signature.
  const args = given[1] === undefined || isCallbackCall(given) ? given[0] : given;
  return submit(wait, name, args, true);
}

export function callService(name: ServiceName, label: string, given: unknown[]): Promise<unknown> {
  const args = isCallbackCall(given) ? [given[0]] : given;
  return submit(openWait(label), name, args, false);
}

export function settle(id: number, kind: ReplyKind, value: unknown): void {
  const call = calls[id] as Call;
  if (kind === ReplyKind.failure) {
    call.failure = value as ResultFailure;
    return;
  }
  const { wait, bytes, failure } = call;
  calls[id] = undefined;
  answered++;
  bytesOut -= bytes;
  closeWait(wait);
  if (kind === ReplyKind.value) wait.resolve(value);
  else if (kind === ReplyKind.mcpResult) wait.resolve(asMcpResult(value as object, wait));
  else if (kind === ReplyKind.record) wait.resolve(asRecord(value as object, wait));
  else if (kind === ReplyKind.toolList) wait.resolve(asToolList(value as []));
  else
    fail(wait, kind === ReplyKind.error ? (value as ErrorInfo) : { name: "InternalError", message: "out of memory" });
  if (failure && kind !== ReplyKind.tooLarge) watchFailure(value as never, failure, wait.label);
  if (sent < made) sendQueued();
}

function fail({ stack, reject }: Wait, info: ErrorInfo): void {
  const error = errorFrom(info);
  install(error, { stack });
  reject(error);
}

function reportUnsent(report: Partial<Report>): void {
  const counts: Report["unsent"] = create(null);
  for (let id = sent + 1; id <= made; id++) {
    const request = calls[id]?.request;
    if (request?.length === 4) counts[request[1]] = (counts[request[1]] ?? 0) + 1;
  }
  report.unsent = counts;
}
