// Streamable HTTP on the loopback address, for this user's own clients only: any web page can also reach that address.
import { hash, randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { UsageError } from "../../core/config/text-file.ts";
import type { WorkerPool } from "../../vm/pool.ts";
import { aborted, type CommandContext, say } from "../context.ts";
import { ClientSession } from "./client-session.ts";

/** Clients often leave without ending their session. Past this many, the one that has been quiet longest is ended. */
const MAX_SESSIONS = 256;

const failure = (status: number, message: string): Response =>
  Response.json({ jsonrpc: "2.0", id: null, error: { code: -32001, message } }, { status });

function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
}

/** Clients from before protocol 2026-07-28 have sessions. */
class Sessions {
  readonly #transports = new Map<string, WebStandardStreamableHTTPServerTransport>();
  readonly #open: () => ClientSession;

  constructor(open: () => ClientSession) {
    this.#open = open;
  }

  async fetch(request: Request): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id === null) return this.#begin(request);
    const transport = this.#transports.get(id);
    if (!transport) return failure(404, "The session has ended. Connect again.");
    this.#transports.delete(id);
    this.#transports.set(id, transport);
    return transport.handleRequest(request);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#transports.values(), (transport) => transport.close()));
  }

  async #begin(request: Request): Promise<Response> {
    const session = this.#open();
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    transport.onclose = () => {
      this.#transports.delete(transport.sessionId ?? "");
      void session.close();
    };
    await session.createServer("legacy").connect(transport);
    const response = await transport.handleRequest(request);
    if (transport.sessionId === undefined) await transport.close();
    else this.#transports.set(transport.sessionId, transport);
    if (this.#transports.size > MAX_SESSIONS) await this.#transports.values().next().value?.close();
    return response;
  }
}

export async function serveHttp(port: number, context: CommandContext, pool: WorkerPool): Promise<void> {
  const given = process.env.CODEMODE_TOKEN?.trim();
  const token = given || randomBytes(24).toString("base64url");
  const shared = new ClientSession(context, pool, { isKept: false });
  const stateless = createMcpHandler(({ era }) => shared.createServer(era), { legacy: "reject" });
  const sessions = new Sessions(() => new ClientSession(context, pool, { isKept: true }));
  shared.onListChanged(() => stateless.notify.toolsChanged());

  const handle = toNodeHandler({
    fetch: async (request) => ((await isLegacyRequest(request)) ? sessions : stateless).fetch(request),
  });
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const server = createServer((request: IncomingMessage, response: ServerResponse) => {
    if (!guards.every((passes) => passes(request, response))) return;
    if (!hasToken(request, token))
      response.writeHead(401, { "WWW-Authenticate": "Bearer" }).end("Send the token as Authorization: Bearer TOKEN\n");
    else if (request.url?.split("?")[0] !== "/mcp") response.writeHead(404).end("The server is at /mcp\n");
    else void handle(request, response);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new UsageError(`Cannot listen on port ${port} (${error.code}). Choose another with --http.`);
  });
  say(
    `Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp${given ? "" : `\nBearer token: ${token}`}`,
  );

  await aborted(context.signal);
  server.close().closeAllConnections();
  await Promise.all([sessions.close(), stateless.close(), shared.close()]);
}
