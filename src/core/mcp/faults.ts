// What can go wrong between us and a server, and what each case says of whether the request took effect.
import { CallFault, type Fault } from "../../api/extension.ts";
import { tryParseJson } from "../../base/json.ts";
import { messageOf } from "../../base/text.ts";

interface Traits {
  status?: number;
  /** The code of a JSON-RPC error. */
  code?: number;
  /** Whether the same request may well work in a moment. */
  isPassing?: boolean;
  /** Whether the server has forgotten our session, and so did nothing. */
  isExpired?: boolean;
  needsSignIn?: boolean;
}

export const METHOD_NOT_FOUND = -32601;

export class ServerFault extends CallFault {
  readonly traits: Traits;

  constructor(message: string, fault: Fault, traits: Traits = {}) {
    super(message, fault);
    this.traits = traits;
  }
}

export const traitsOf = (error: unknown): Traits => (error instanceof ServerFault ? error.traits : {});

export const signInNeeded = (reason: string, status = 401): ServerFault =>
  new ServerFault(`${reason} (HTTP ${status})`, { outcome: "refused" }, { status, needsSignIn: true });

export const withCause = (error: unknown): string =>
  error instanceof Error && error.cause instanceof Error
    ? `${error.message} (${error.cause.message || Object(error.cause).code})`
    : messageOf(error);

/** `Retry-After` is a number of seconds or a date. */
function statedDelayMs(headers: Headers): number | null {
  const stated = headers.get("retry-after")?.trim() ?? "";
  const ms = /^\d+(\.\d+)?$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now();
  return Number.isNaN(ms) ? null : Math.max(0, Math.ceil(ms));
}

export const isPassingStatus = (status: number): boolean => status === 408 || status === 429 || status >= 500;

export function httpFault({ status, statusText, headers }: Response, body: string, hasSession: boolean): ServerFault {
  const said = /html/.test(headers.get("content-type") ?? "") ? "" : body.trim();
  // The stateless protocol gives these two statuses to some errors of its own.
  const code = status === 400 || status === 404 ? Object(tryParseJson(body)).error?.code : undefined;
  // The protocol asks for 404. Servers written from the SDKs' examples answer 400.
  const isExpired =
    hasSession &&
    code !== METHOD_NOT_FOUND &&
    (status === 404 || (status === 400 && /session[ _-]?id|no valid session/i.test(body)));
  return new ServerFault(
    `HTTP ${status} ${statusText}`.trim() + (said && `: ${said}`),
    {
      // A proxy answers so while the server behind it is still at work.
      outcome: status === 408 || status >= 500 ? "unknown" : "refused",
      ...(status === 429 && { retryAfterMs: statedDelayMs(headers) }),
    },
    { status, code, isExpired, isPassing: isPassingStatus(status) },
  );
}

/** Errors that come before there is a connection to send on. */
const UNREACHED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|UND_ERR_PRX\w*|ERR_TLS_CERT\w+|CERT_\w+|\w*SELF_SIGNED\w+|UNABLE_TO_\w+)$/;

export function networkFault(error: unknown): ServerFault {
  const { code, syscall } = Object(Object(error).cause);
  const outcome = syscall === "connect" || UNREACHED.test(code) ? "unsent" : "unknown";
  return new ServerFault(withCause(error), { outcome }, { isPassing: true });
}
