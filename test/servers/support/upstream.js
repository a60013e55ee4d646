// The shop over each transport, and a host in front of it. Whatever a test opens is closed when it ends.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { McpServers } from "../../../dist/index.js";
import { scratch } from "../../../fixtures/scratch.js";
import { core } from "../../support/hosts.js";
import { shopServer, TOOLS } from "./shop.js";

export async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { server, close, origin: `http://127.0.0.1:${server.address().port}` };
}

const HANDLERS = {
  http(shop, { isResumable, isJson }) {
    const handle = toNodeHandler({
      async fetch(request, options) {
        const id = request.headers.get("mcp-session-id");
        if (id) return shop.sessions.get(id)?.handleRequest(request, options) ?? new Response(null, { status: 404 });
        const transport = new WebStandardStreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (id) => shop.sessions.set(id, transport),
          eventStore: isResumable ? new InMemoryEventStore() : undefined,
          retryInterval: 20,
          enableJsonResponse: isJson,
        });
        await shopServer(shop, "legacy").connect(transport);
        return transport.handleRequest(request, options);
      },
    });
    return handle;
  },
  json: (shop) => HANDLERS.http(shop, { isJson: true }),
  stateless(shop) {
    const handler = createMcpHandler(({ era }) => shopServer(shop, era), { legacy: "reject" });
    shop.announce = async () => handler.notify.toolsChanged();
    return toNodeHandler(handler);
  },
  sse: (shop) => async (request, response, message) => {
    if (request.method === "GET") {
      const transport = new SSEServerTransport("/messages", response);
      shop.sessions.set(transport.sessionId, transport);
      return shopServer(shop, "legacy").connect(transport);
    }
    const transport = shop.sessions.get(request.url.split("sessionId=")[1]);
    return transport ? transport.handlePostMessage(request, response, message) : response.writeHead(404).end();
  },
};

/** `shop.gate({ request, response, message, raw })` may answer a request itself, and then gives something true. */
export async function hosted(kind = "http", options = {}) {
  const shop = { tools: { ...TOOLS }, effects: [], sessions: new Map(), streams: new Set(), gate: options.gate };
  shop.note = (effect) => shop.effects.push(effect);
  shop.announce = async () => {
    for (const session of shop.sessions.values())
      await session.send({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  };
  const handle = HANDLERS[kind](shop, options);
  const { origin, close } = await listen(async (request, response) => {
    const raw = await text(request);
    const message = raw.startsWith("{") ? JSON.parse(raw) : undefined;
    if (await shop.gate?.({ request, response, message, raw, args: message?.params?.arguments })) return;
    if (request.method === "GET" || message?.method === "subscriptions/listen")
      shop.streams.add(response.on("close", () => shop.streams.delete(response)));
    await handle(request, response, message);
  });
  return Object.assign(shop, { origin, close, entry: { url: `${origin}/mcp` } });
}

export function local({ tools = TOOLS, ...env } = {}) {
  const folder = scratch({ journal: "" });
  const [JOURNAL, TOOLS_FILE] = [join(folder, "journal"), join(folder, "tools.json")];
  const offer = (tools) => writeFileSync(TOOLS_FILE, JSON.stringify(tools));
  offer(tools);
  const args = [join(import.meta.dirname, "shop.js")];
  return {
    offer,
    entry: { command: process.execPath, args, env: { JOURNAL, TOOLS_FILE, ...env } },
    get effects() {
      return readFileSync(JOURNAL, "utf8").split("\n").slice(0, -1);
    },
  };
}

export const WAYS = ["stdio", "stateless stdio", "http", "json", "stateless", "sse"];
export const shopOver = (way) =>
  way.endsWith("stdio") ? local(way === "stdio" ? {} : { LEGACY: "reject" }) : hosted(way);

/** A host whose one server is `shop`. `attempt` calls a tool with no script, and gives its text or its fault. */
export async function inFrontOf({ entry }, more, options) {
  const warnings = [];
  const servers = new McpServers([{ name: "shop", ...entry, ...more }], (warning) => warnings.push(warning));
  onTestFinished(() => servers.close());
  const session = await core({ servers, ...options });
  await servers.started();
  const toolNamed = (name) => session.host.getAllTools().find((tool) => tool.name === `mcp__shop__${name}`);
  const attempt = (tool, args = {}, { signal, ...context } = {}) =>
    (typeof tool === "string" ? toolNamed(tool) : tool).execute("id", args, signal, undefined, context).then(
      ({ content }) => content[0]?.text,
      ({ message, fault }) => ({ message, ...fault }),
    );
  return { ...session, servers, warnings, toolNamed, attempt };
}
