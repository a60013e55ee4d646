// A server's questions to the person, which go to whoever made the call that raised them.
import type { JsonObject } from "../../base/json.ts";
import type { Caller } from "./exchange.ts";
import type { McpServer } from "./server.ts";

export interface Question {
  /** The name of the server that asks. */
  server: string;
  /** The parameters of MCP's `elicitation/create`. The message already names the server. */
  params: { message: string; mode?: "form" | "url"; requestedSchema?: JsonObject; url?: string } & JsonObject;
  /** Aborts when the answer is no longer needed. */
  signal: AbortSignal;
}

export interface Answer {
  action: "accept" | "decline" | "cancel";
  content?: JsonObject;
}

export type Asker = (question: Question) => Promise<Answer>;

/** Passes a server's questions on under its name. With nobody to ask they are cancelled, and a warning says so. */
export function relayTo(ask: Asker | undefined, server: McpServer): Caller["ask"] {
  const { name } = server.config;
  return async (params, signal) => {
    const message = `The server ${name} asks:\n${params.message}`;
    if (ask) return ask({ server: name, params: { ...params, message }, signal });
    server.reports.warn("there is nobody to answer its question, so it was cancelled", params.message);
    return { action: "cancel" };
  };
}
