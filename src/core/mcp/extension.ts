// Keeps a host's registry and prompt in step with the servers.
import { asSectionText, noteCharsFor } from "../../api/sections.ts";
import type { PendingNamespace } from "../../api/tool.ts";
import { until } from "../../base/until.ts";
import { summaryOf } from "../../catalog/declarations.ts";
import type { Host } from "../host.ts";
import type { HostTool } from "../registry.ts";
import { withSuffix } from "./names.ts";
import { mayHaveResources, resourceTools } from "./resources.ts";
import type { McpServer } from "./server.ts";
import type { McpServers } from "./servers.ts";
import { absenceOf, namespaceOf, ServerTools } from "./tools.ts";
import { serversToWake } from "./waking.ts";

export interface McpOptions {
  /** Whether every call needs a grant, also to a local tool that says it only reads. */
  alwaysNeedsGrant?: boolean;
  /** Whether a change to a server's tools voids them all, and not only those that changed. */
  voidsWholeServer?: boolean;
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
    const state = absenceOf(server);
    const note = noteChars > 0 && summaryOf(description, noteChars);
    return `${name}${state ? ` (${state})` : ""}${note ? `: ${note}` : ""}`;
  });
  return asSectionText(`Scripts reach these servers. api("NAME") shows one's tools.\n${lines.join("\n")}`);
}

interface Followed {
  tools: ServerTools;
  state?: McpServer["state"];
}

export function connectMcpServers(host: Host, servers: McpServers, options: McpOptions = {}): void {
  const { registry } = host;
  const { alwaysNeedsGrant = false, voidsWholeServer = false } = options;
  const followed = new Map<McpServer, Followed>();
  const resources = { direct: resourceTools(servers, "direct"), deferred: resourceTools(servers, "deferred") };
  /** Our tools in the registry, each with the name that it has there. */
  const registered = new Map<HostTool, string>();

  function follow(server: McpServer): readonly HostTool[] {
    const entry = followed.get(server) ?? {
      tools: new ServerTools(server, { trustsHints: !alwaysNeedsGrant, voidsWholeServer }),
    };
    followed.set(server, entry);
    const hasChanged = entry.state !== server.state && (entry.state !== undefined || !server.listing);
    entry.state = server.state;
    if (hasChanged) registry.setPending(namespaceOf(server).name, pendingOf(server));
    return entry.tools.current;
  }

  function resourcesNow(): HostTool[] {
    const holders = servers.all.filter(mayHaveResources);
    const isDirect = holders.some(({ config, listing }) => listing && config.exposure === "direct");
    return holders.length === 0 ? [] : resources[isDirect ? "direct" : "deferred"];
  }

  function update(): void {
    for (const server of followed.keys()) {
      if (servers.all.includes(server)) continue;
      followed.delete(server);
      registry.setPending(namespaceOf(server).name, undefined);
    }
    const wanted = new Set([...servers.all.flatMap(follow), ...resourcesNow()]);
    for (const [tool, name] of registered) {
      if (wanted.delete(tool)) continue;
      registered.delete(tool);
      registry.unregister(name);
    }
    if (wanted.size === 0) return;
    const taken = new Set(registry.snapshot.all.map(({ name }) => name));
    for (const tool of wanted) {
      const { server, tool: original } = tool.origin ?? {};
      const named = taken.has(tool.name) ? { ...tool, name: withSuffix(tool.name, `${server}\0${original}`) } : tool;
      taken.add(named.name);
      registered.set(tool, named.name);
      registry.register(named);
    }
  }

  update();
  host.on("session_shutdown", servers.onChange(update));
  host.on("before_call", ({ args, signal }) => {
    const starts = serversToWake(args, servers.all).map((server) => server.connect());
    return starts.length === 0
      ? undefined
      : until(signal, Promise.allSettled(starts)).then(
          () => {},
          () => {},
        );
  });
  host.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
    const isReachable = (server: McpServer) =>
      server.listing
        ? mayHaveResources(server) || followed.get(server)?.tools.current.some(({ exposure }) => exposure !== "hidden")
        : server.config.exposure !== "hidden";
    const reachable = servers.all.filter(isReachable);
    if (reachable.length > 0) sections.mcp_servers = directory(reachable);
  });
}
