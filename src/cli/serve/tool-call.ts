// One tool call of a client, kept within what that client will wait for, and what the model is told about it.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { textBlock } from "../../base/content.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { count } from "../../base/text.ts";
import type { CallResult, Host } from "../../core/host.ts";
import { approverOf, askerOf } from "./asking.ts";
import type { Conversation } from "./conversation.ts";
import { Heartbeat } from "./heartbeat.ts";

/** The part of a client's timeout that a call may take. The rest is for its result to arrive. */
const SHARE_OF_TIMEOUT = 0.9;

export interface Finished {
  name: string;
  args: JsonObject;
  result: CallResult;
  notes: string[];
}

export async function callTool(
  host: Host,
  conversation: Conversation,
  name: string,
  args: JsonObject,
): Promise<Finished> {
  const { timeoutMs, rounds } = conversation.peer;
  const notes: string[] = [];
  const endEarly = (mostMs: number) => {
    notes.push(`This client waits only ${count(mostMs / 1000)} s for a call, so it was ended just before that.`);
    conversation.stop();
  };
  const timer = timeoutMs && setTimeout(endEarly, SHARE_OF_TIMEOUT * timeoutMs, timeoutMs);
  const heartbeat = Heartbeat.for(conversation);
  try {
    const result = await host.callTool(name, args, {
      signal: conversation.signal,
      onUpdate: heartbeat?.onUpdate,
      approver: approverOf(conversation),
      ask: askerOf(conversation),
    });
    if (conversation.ranOutOfRounds && !result.isError)
      notes.push(`This client takes ${rounds} questions in one call. The calls that needed another were refused.`);
    return { name, args, result, notes };
  } finally {
    clearTimeout(timer);
    heartbeat?.stop();
  }
}

export function resultFor({ content, structuredContent, isError }: CallResult, notes: string[]): CallToolResult {
  // A declared tool of another server answers with that server's whole result.
  const isWhole = isObject(structuredContent) && Array.isArray(structuredContent.content);
  const result = isWhole ? (structuredContent as CallToolResult) : { content, isError };
  return { ...result, content: [...result.content, ...notes.map((note) => textBlock(`Note: ${note}`))] };
}
