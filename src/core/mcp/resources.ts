// The three tools that reach servers' resources, under the names and shapes that Pi and Codex give them.
import { CallFault, type Exposure, type ToolResult } from "../../api/extension.ts";
import { textBlock } from "../../base/content.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { listSome, messageOf, spelling } from "../../base/text.ts";
import type { HostTool } from "../registry.ts";
import type { Caller } from "./exchange.ts";
import { METHOD_NOT_FOUND, traitsOf } from "./faults.ts";
import type { McpServer } from "./server.ts";
import type { McpServers } from "./servers.ts";
import { callerOf } from "./tools.ts";

const METHODS = { resources: "resources/list", resourceTemplates: "resources/templates/list" };
type Kind = keyof typeof METHODS;

const string = { type: "string" };
const listOf = (items: unknown) => ({ type: "array", items });
/** An object of strings, with the optional ones after the required. */
const record = (required: string[], optional: string[] = [], more: JsonObject = {}) => ({
  type: "object",
  properties: { ...Object.fromEntries([...required, ...optional].map((key) => [key, string])), ...more },
  required,
});

/** One that failed to start is asked too, so that the caller learns why. */
const isWorthAsking = ({ config, listing }: McpServer): boolean =>
  config.exposure !== "hidden" && listing?.hasResources !== false;

/** A server that is still to be heard from may have some. */
export const mayHaveResources = (server: McpServer): boolean =>
  isWorthAsking(server) && (!!server.listing || server.state === "connecting");

function serverNamed(servers: McpServers, name: string): McpServer {
  const reachable = servers.all.filter(isWorthAsking);
  const server =
    reachable.find(({ config }) => config.name === name) ??
    reachable.find(({ config }) => spelling(config.name) === spelling(name.replace(/^mcp__/, "")));
  if (server) return server;
  const names = servers.all.filter(mayHaveResources).map(({ config }) => config.name);
  const problem = `No server named ${JSON.stringify(name)} has resources. These do: ${listSome(names, 20) || "none"}`;
  throw new CallFault(problem, { outcome: "unsent" });
}

/** An MCP App's page, which is for a host to show. */
const isApp = ({ uri, uriTemplate, mimeType }: JsonObject): boolean =>
  String(uri ?? uriTemplate).startsWith("ui://") || /profile\s*=\s*"?mcp-app/i.test(String(mimeType));

const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);

async function onePage(server: McpServer, kind: Kind, cursor: unknown, caller: Caller) {
  const page = await server
    .request(METHODS[kind], { cursor }, caller)
    // Many servers have one kind and not the other.
    .catch((error): JsonObject | Promise<never> =>
      traitsOf(error).code === METHOD_NOT_FOUND ? {} : Promise.reject(error),
    );
  const items = objectsIn(page[kind]).filter((item) => !isApp(item));
  return {
    items: items.map(({ _meta, icons: _icons, ...item }) => ({ ...item, server: server.config.name })),
    nextCursor: page.nextCursor || undefined,
  };
}

async function allPages(server: McpServer, kind: Kind, caller: Caller): Promise<JsonObject[]> {
  if (!server.listing) await server.connect();
  if (!server.listing?.hasResources) return [];
  const [pages, cursors] = [[] as JsonObject[][], new Set<unknown>()];
  for (let cursor: unknown; !cursors.has(cursor); ) {
    cursors.add(cursor);
    const { items, nextCursor } = await onePage(server, kind, cursor, caller);
    pages.push(items);
    cursor = nextCursor;
  }
  return pages.flat();
}

const resultOf = (data: JsonObject): ToolResult => ({
  content: [textBlock(JSON.stringify(data))],
  structuredContent: data,
});

function listTool(servers: McpServers, kind: Kind, name: string, what: string, item: unknown): HostTool {
  return {
    name,
    description: `List ${what}. With a server, one page, which nextCursor continues. Without, all of every server's.`,
    parameters: { ...record([], ["server", "cursor"]), additionalProperties: false },
    outputSchema: {
      ...record([], ["server", "nextCursor"], { [kind]: listOf(item), errors: listOf(record(["server", "error"])) }),
      required: [kind],
    },
    async execute(_id, args, signal, _onUpdate, context) {
      if (args.server) {
        const server = serverNamed(servers, String(args.server));
        const caller = callerOf(server, signal, context);
        const { items, nextCursor } = await onePage(server, kind, args.cursor || undefined, caller);
        return resultOf({ server: server.config.name, [kind]: items, ...(nextCursor ? { nextCursor } : {}) });
      }
      if (args.cursor) throw new CallFault("A cursor needs the server that gave it", { outcome: "unsent" });
      const errors: JsonObject[] = [];
      const asked = servers.all.filter(isWorthAsking);
      const lists = asked.map((server) =>
        allPages(server, kind, callerOf(server, signal, context)).catch((error) => {
          errors.push({ server: server.config.name, error: messageOf(error) });
          return [];
        }),
      );
      return resultOf({ [kind]: (await Promise.all(lists)).flat(), ...(errors.length > 0 && { errors }) });
    },
  };
}

function readTool(servers: McpServers): HostTool {
  const contents = listOf({ anyOf: [record(["uri", "text"], ["mimeType"]), record(["uri", "blob"], ["mimeType"])] });
  return {
    name: "read_mcp_resource",
    description: "Read a resource of an MCP server by its URI. A blob is base64.",
    parameters: { ...record(["server", "uri"]), additionalProperties: false },
    outputSchema: { ...record(["server", "uri"], [], { contents }), required: ["server", "uri", "contents"] },
    async execute(_id, { server: name, uri }, signal, _onUpdate, context) {
      const server = serverNamed(servers, String(name));
      const result = await server.request("resources/read", { uri }, callerOf(server, signal, context));
      const contents = objectsIn(result.contents).map(({ _meta, ...content }) => content);
      const content = contents.map(({ text, blob, mimeType = "binary data" }) => {
        if (typeof text === "string") return textBlock(text);
        if (/^image\//.test(String(mimeType)))
          return { type: "image" as const, data: String(blob), mimeType: String(mimeType) };
        return textBlock(`[${mimeType}, which a script can read as base64]`);
      });
      return { content, structuredContent: { server: server.config.name, uri, contents } };
    },
  };
}

export function resourceTools(servers: McpServers, exposure: Exposure): HostTool[] {
  const about = ["title", "description", "mimeType"];
  const resource = record(["server", "uri", "name"], about, { size: { type: "number" } });
  const template = record(["server", "uriTemplate", "name"], about);
  return [
    listTool(servers, "resources", "list_mcp_resources", "MCP servers' resources, such as files and schemas", resource),
    listTool(servers, "resourceTemplates", "list_mcp_resource_templates", "URI templates of MCP resources", template),
    readTool(servers),
  ].map((tool) => ({ ...tool, exposure, annotations: { readOnlyHint: true } }));
}
