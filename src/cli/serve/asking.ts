// Puts our approvals, and the questions of servers, to the client's user.
import type { ElicitRequestFormParams, ElicitRequestParams } from "@modelcontextprotocol/server";
import { type Approver, describeCalls, type Grant, theseTools } from "../../core/approval-request.ts";
import type { Asker } from "../../core/mcp/questions.ts";
import type { Conversation } from "./conversation.ts";

function choiceField(choices: Grant[], tools: string): ElicitRequestFormParams["requestedSchema"]["properties"] {
  const titles: Record<Grant, string> = {
    once: "Once",
    script: `For this script: all calls of ${tools}`,
    session: `For the session: all calls of ${tools}`,
    always: `Always: all calls of ${tools}`,
  };
  const enumNames = choices.map((choice) => titles[choice]);
  return { allow: { type: "string", title: "Allow", enum: choices, enumNames, default: "once" } };
}

export function approverOf(conversation: Conversation): Approver | undefined {
  const { shows, declinesFields } = conversation.peer;
  if (!shows.form) return undefined;
  return async ({ id, choices, gather, signal }) => {
    conversation.throwIfOutOfRounds();
    const calls = await gather();
    const tools = theseTools(calls);
    // Without a field a yes is all that the person can say, so it has to reach further than one call.
    const plainYes = declinesFields && choices.includes("script") ? "script" : "once";
    const message = [
      `Allow ${calls.length > 1 ? `these ${calls.length} calls` : "this call"}${plainYes === "script" ? `, and all others of ${tools} in this script` : ""}?`,
      describeCalls(calls),
      ...(conversation.roundsLeft === 1 ? ["This is the last question that your client takes in this script."] : []),
    ].join("\n");
    const properties = declinesFields ? {} : choiceField(choices, tools);
    const { action, content } = await conversation.elicit(
      { message, requestedSchema: { type: "object", properties }, _meta: { approvalId: id } },
      signal,
    );
    return action === "accept" ? (choices.find((choice) => choice === content?.allow) ?? plainYes) : "refuse";
  };
}

export const askerOf =
  (conversation: Conversation): Asker =>
  async ({ params, signal }) =>
    conversation.peer.shows[params.mode ?? "form"]
      ? conversation.elicit(params as ElicitRequestParams, signal)
      : { action: "cancel" };
