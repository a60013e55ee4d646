// Keeps a host's registry and prompt in step with the servers.
import { asSectionText, noteCharsFor } from "../../api/sections.ts";
import type { PendingNamespace } from "../../api/tool.ts";
import { summaryOf } from "../../catalog/declarations.ts";
import type { Host } from "../host.ts";
import type { HostTool } from "../registry.ts";
import type { Listing, McpServer } from "./server.ts";
import type { McpServers } from "./servers.ts";
import { namespaceOf, toolsOf } from "./tools.ts";

export interface McpOptions {
  /** Whether every call needs a grant, also to a local tool that says it only reads. */
  alwaysNeedsGrant?: boolean;
}

/** A server that failed to start stays pending, so that a call to it says why, after trying once more. */
function pendingOf(server: McpServer): PendingNamespace | undefined {
  if (server.listing) return undefined;
  const hasFailed = server.state === "failed";
  const ready = hasFailed ? Promise.reject(new Error(server.problem)) : server.connect();
  ready.catch(() => {});
  return { namespace: namespaceOf(server), ready, retry: hasFailed ? () => server.connect() : undefined };
}

function directory(servers: readonly McpServer[]): string {
  const noteChars = noteCharsFor(servers.length);
  const lines = servers.map((server) => {
    const { name, description } = namespaceOf(server);
    const state = server.listing ? "" : server.state === "failed" ? " (unavailable)" : " (connecting; calls wait)";
    const note = noteChars > 0 && summaryOf(description, noteChars);
    return `${name}${state}${note ? `: ${note}` : ""}`;
  });
  return asSectionText(`Scripts reach these servers. api("NAME") shows one's tools.\n${lines.join("\n")}`);
}

export function connectMcpServers(
  host: Host,
  servers: McpServers,
  { alwaysNeedsGrant = false }: McpOptions = {},
): void {
  const { registry } = host;
  const registered = new Map<McpServer, { listing: Listing | undefined; state: string; tools: HostTool[] }>();

  function update(server: McpServer): void {
    const { listing, state } = server;
    const before = registered.get(server);
    let tools = before?.tools ?? [];
    if (listing && listing !== before?.listing) {
      for (const { name } of tools) registry.unregister(name);
      const taken = new Set(registry.snapshot.all.map(({ name }) => name));
      tools = toolsOf(server, listing, { trustsHints: !alwaysNeedsGrant, isTaken: (name) => taken.has(name) });
      for (const tool of tools) registry.register(tool);
    }
    registered.set(server, { listing, state, tools });
    if (state !== before?.state) registry.setPending(namespaceOf(server).name, pendingOf(server));
  }

  const updateAll = () => servers.all.forEach(update);
  updateAll();
  host.on("session_shutdown", servers.onChange(updateAll));
  host.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
    const isReachable = (server: McpServer) =>
      server.listing
        ? registered.get(server)?.tools.some(({ exposure }) => exposure !== "hidden")
        : server.config.exposure !== "hidden";
    const reachable = servers.all.filter(isReachable);
    if (reachable.length > 0) sections.mcp_servers = directory(reachable);
  });
}
