// A server's questions to the person, which go to whoever made the call that raised them.
import type { JsonObject } from "../../base/json.ts";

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
