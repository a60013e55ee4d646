// Looks at the exact values that Pi's own tools give a script.
import { tool } from "../../fixtures/tools.js";
import { pi } from "./hosts.js";

export const onResult = (name, change) => (api) =>
  api.on("tool_result", (event) => (event.toolName === name ? change(event) : undefined));

export const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll("hunter2", "*"));

/** An extension that hides a password in one tool's results. */
export const masking = (name, applies = () => true) =>
  onResult(name, ({ input, content, structuredContent }) =>
    applies(input) ? masked({ content, structuredContent }) : undefined,
  );

/** A session, and a function that gives what a call resolves to, as a script hands it on to another tool. */
export async function probing(options) {
  const sink = tool("sink");
  const session = await pi({ ...options, tools: [sink, ...(options?.tools ?? [])] });
  const value = async (call) => {
    const result = await session.run(`await tools.sink({ value: await ${call} })`);
    return result.isError ? new Error(result.text) : sink.calls.pop().value;
  };
  return { ...session, value };
}
