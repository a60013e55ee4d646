// One tool call of a client, kept within what that client will wait for, and what the model is told about it.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { textBlock } from "../../base/content.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { clip, count, listSome } from "../../base/text.ts";
import { describeRequest } from "../../core/approval-request.ts";
import type { CallResult, Host } from "../../core/host.ts";
import { hasEffects } from "../../extensions/codemode/calls/knowledge.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";
import { RESUME_LINE } from "../../extensions/codemode/resume/texts.ts";
import { approverOf, askerOf } from "./asking.ts";
import type { Conversation } from "./conversation.ts";
import { Heartbeat } from "./heartbeat.ts";

/** The part of a client's timeout that a call may take. The rest is for its result to arrive. */
const SHARE_OF_TIMEOUT = 0.9;
const SHOWN_CALL_CHARS = 300;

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

/** What the model must hear of a call whose result it never got, if that call may have changed anything. */
export function unheardNote(host: Host, { name, args, result }: Finished): string | undefined {
  if (result.durationMs === undefined) return undefined;
  const mayChange = (toolName: string) => {
    const tool = host.registry.snapshot.find(toolName);
    return !tool || hasEffects(tool);
  };
  if (name !== TOOL_NAME) {
    const call = clip(describeRequest({ tool: name, args }), SHOWN_CALL_CHARS);
    return mayChange(name) ? `You got no result of ${call}, which may have taken effect.` : undefined;
  }
  const { tallies = [], calls = [], failure } = (result.details ?? {}) as Partial<CodemodeDetails>;
  if (!tallies.some((tally) => mayChange(tally.name))) return undefined;
  if (!failure) {
    const made = calls
      .filter((call) => mayChange(call.name))
      .map((call) => `${call.name} ${call.args}: ${call.status}`);
    return `An earlier script completed, but you got no result of it. Its calls with effects: ${listSome(made, 10)}`;
  }
  const resume = failure.canResume
    ? `\nTo go on without repeating them, send it again starting with ${RESUME_LINE}`
    : "";
  return `An earlier script was ended, as the client stopped waiting for it. ${failure.calls}${resume}`;
}

export function resultFor({ content, structuredContent, isError }: CallResult, notes: string[]): CallToolResult {
  // A declared tool of another server answers with that server's whole result.
  const isWhole = isObject(structuredContent) && Array.isArray(structuredContent.content);
  const result = isWhole ? (structuredContent as CallToolResult) : { content, isError };
  return { ...result, content: [...result.content, ...notes.map((note) => textBlock(`Note: ${note}`))] };
}
