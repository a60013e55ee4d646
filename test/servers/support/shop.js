// One MCP server for every transport and both protocol generations. Run as a program, it serves stdio.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { inputRequired, inputResponse, McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
export const taking = (properties, more) => ({ inputSchema: { type: "object", properties, ...more } });
const QUESTION = { message: "Sure?", requestedSchema: { type: "object", properties: { word: { type: "string" } } } };

export const TOOLS = {
  pay: taking({ to: { type: "string" }, ms: { type: "number" }, drop: { type: "boolean" } }),
  look: { ...taking({}), annotations: { readOnlyHint: true, openWorldHint: false } },
  newest: taking({ id: { type: "integer", maximum: 2 ** 63 } }),
  confirm: taking({}),
  brew: taking({}),
  locate: taking({ region: { type: "string", "x-mcp-header": "Region" } }),
};

const store = new InMemoryTaskStore();

/** `shop.tools` is what it lists, and `shop.note` gets each effect. A tool with no behaviour of its own echoes. */
export function shopServer(shop, era) {
  const tasks = new TasksExtension(store);
  const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {} };
  const extensions = era === "modern" ? [tasks] : [];
  const { server } = new McpServer(
    { name: "shop", version: "1" },
    { capabilities, extensions, instructions: "Sells tea." },
  );
  const behaviours = {
    async pay({ to, ms = 0, drop }, { http }) {
      shop.note(to);
      if (drop) http.closeSSE();
      return sleep(ms, text(`paid ${to}`));
    },
    newest: () => ({ content: [], structuredContent: { id: JSON.rawJSON("1834567890123456789"), small: 7 } }),
    async confirm(_, { mcpReq }) {
      const answer =
        era === "modern"
          ? inputResponse(mcpReq.inputResponses, "sure")
          : await mcpReq.send({ method: "elicitation/create", params: QUESTION });
      if (!answer.action) return inputRequired({ inputRequests: { sure: inputRequired.elicit(QUESTION) } });
      return text(`${answer.action} ${answer.content?.word}`);
    },
    async brew(_, context) {
      const task = await tasks.create(context, { pollIntervalMs: 20 });
      const handle = store.handle(task.taskId);
      shop.note("brew");
      handle
        .requireInput({ sure: inputRequired.elicit(QUESTION) })
        .then(({ sure }) => handle.complete(text(`brewed ${sure.content?.word}`)))
        .catch(() => shop.note("cancelled"));
      return task;
    },
  };
  server.setRequestHandler("tools/list", () => ({
    tools: Object.entries(shop.tools).map(([name, tool]) => ({ name, ...tool })),
  }));
  server.setRequestHandler("tools/call", ({ params: { name, arguments: args } }, context) => {
    if (behaviours[name]) return behaviours[name](args, context);
    shop.note(name);
    return text(`${name} ${JSON.stringify(args)}`);
  });
  server.setRequestHandler("resources/list", ({ params }) =>
    params?.cursor
      ? { resources: [{ uri: "shop://b", name: "b" }] }
      : { resources: ["shop://a", "ui://page"].map((uri) => ({ uri, name: "a", _meta: { x: 1 } })), nextCursor: "2" },
  );
  server.setRequestHandler("resources/read", ({ params: { uri } }) => ({ contents: [{ uri, text: "green" }] }));
  server.setRequestHandler("prompts/list", () => ({ prompts: [{ name: "order", arguments: [{ name: "tea" }] }] }));
  server.setRequestHandler("prompts/get", ({ params }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Order ${params.arguments.tea}` } }],
  }));
  return server;
}

if (process.argv[1] === import.meta.filename) {
  const { JOURNAL, TOOLS_FILE, LEGACY } = process.env;
  const note = (line) => JOURNAL && appendFileSync(JOURNAL, `${line}\n`);
  const tools = TOOLS_FILE ? JSON.parse(readFileSync(TOOLS_FILE, "utf8")) : TOOLS;
  note("started");
  serveStdio(({ era }) => shopServer({ tools, note }, era), { legacy: LEGACY });
}
