// Puts our approvals, and the questions of servers, to the client's user.
import type { ElicitRequestFormParams, ElicitRequestParams } from "@modelcontextprotocol/server";
import { spelling } from "../../base/text.ts";
import { type Approver, type Decision, describeCalls, type Grant, theseTools } from "../../core/approval-request.ts";
import type { Asker } from "../../core/mcp/questions.ts";
import type { Conversation } from "./conversation.ts";

const titlesFor = (tools: string): Record<Grant, string> => ({
  once: "Once",
  script: `For this script: all calls of ${tools}`,
  session: `For the session: all calls of ${tools}`,
  always: `Always: all calls of ${tools}`,
});

/** A client may send a choice's title for its value. A yes that comes with anything else in the field is in doubt. */
function choiceIn(given: unknown, titles: Record<Grant, string>): Decision | undefined {
  if (given === false) return "refuse";
  const said = given === true ? "" : spelling(String(given ?? ""));
  if (said === "" || said === "yes") return undefined;
  const [choice] = Object.entries(titles).find((words) => words.map(spelling).includes(said)) ?? [];
  if (!choice) throw new Error(`the client answered ${JSON.stringify(given)}, which was not one of the choices`);
  return choice as Grant;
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
    const titles = titlesFor(tools);
    const enumNames = choices.map((choice) => titles[choice]);
    const properties: ElicitRequestFormParams["requestedSchema"]["properties"] = declinesFields
      ? {}
      : { allow: { type: "string", title: "Allow", enum: choices, enumNames, default: "once" } };
    const { action, content } = await conversation.elicit(
      { message, requestedSchema: { type: "object", properties }, _meta: { approvalId: id } },
      signal,
    );
    return action === "accept" ? (choiceIn(content?.allow, titles) ?? plainYes) : "refuse";
  };
}

export const askerOf =
  (conversation: Conversation): Asker =>
  async ({ params, signal }) =>
    conversation.peer.shows[params.mode ?? "form"]
      ? conversation.elicit(params as ElicitRequestParams, signal)
      : { action: "cancel" };
