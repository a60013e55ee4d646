// Streamable HTTP on the loopback address, for this user's own clients only: any web page can also reach that address.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, isLegacyRequest } from "@modelcontextprotocol/server";
import { UsageError } from "../../core/config/text-file.ts";
import { aborted, say } from "../context.ts";
import { ClientSession } from "./client-session.ts";
import type { Gateway } from "./gateway.ts";
import { HttpSessions } from "./http-sessions.ts";

function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
}

export async function serveHttp(port: number, gateway: Gateway, signal: AbortSignal): Promise<void> {
  const given = process.env.CODEMODE_TOKEN?.trim();
  const token = given || randomBytes(24).toString("base64url");
  const shared = new ClientSession(gateway, "request");
  const stateless = createMcpHandler(({ era }) => shared.createServer(era), { legacy: "reject" });
  const sessions = new HttpSessions(gateway);
  shared.onListChanged({
    tools: () => stateless.notify.toolsChanged(),
    prompts: () => stateless.notify.promptsChanged(),
  });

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

  await aborted(signal);
  server.close().closeAllConnections();
  await Promise.all([sessions.close(), stateless.close(), shared.close()]);
}
