// The HTTP sessions of clients from before protocol 2026-07-28.
import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/server";
import { ClientSession } from "./client-session.ts";
import type { Gateway } from "./gateway.ts";

/** Clients often leave without ending their session. Past this many, the idle ones that have been quiet longest are ended. */
const MAX_SESSIONS = 256;

const ENDED = { jsonrpc: "2.0", id: null, error: { code: -32001, message: "The session has ended. Connect again." } };

export class HttpSessions {
  /** The one that has been quiet longest is first. */
  readonly #open = new Map<string, { transport: Transport; session: ClientSession }>();
  readonly #gateway: Gateway;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  async fetch(request: Request): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id === null) return this.#begin(request);
    const open = this.#open.get(id);
    if (!open) return Response.json(ENDED, { status: 404 });
    this.#touch(id);
    return open.transport.handleRequest(request);
  }

  async close(): Promise<void> {
    const all = [...this.#open.values()];
    await Promise.all(all.flatMap(({ transport, session }) => [session.close(), transport.close()]));
  }

  async #begin(request: Request): Promise<Response> {
    const session = new ClientSession(this.#gateway, "http");
    const transport = new Transport({ sessionIdGenerator: randomUUID });
    transport.onclose = () => {
      this.#open.delete(transport.sessionId ?? "");
      void session.close();
    };
    await (await session.createServer("legacy")).connect(transport);
    const response = await transport.handleRequest(request);
    if (transport.sessionId === undefined) await transport.close();
    else {
      await this.#makeRoom();
      this.#open.set(transport.sessionId, { transport, session });
    }
    return response;
  }

  async #makeRoom(): Promise<void> {
    for (const [id, { transport, session }] of [...this.#open]) {
      if (this.#open.size < MAX_SESSIONS) return;
      // One whose script is running is not quiet.
      if (session.isIdle) await transport.close();
      else this.#touch(id);
    }
  }

  #touch(id: string): void {
    const open = this.#open.get(id);
    if (open && this.#open.delete(id)) this.#open.set(id, open);
  }
}
