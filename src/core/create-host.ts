// Puts a host together from the core and the extensions.
import type { Namespace } from "../api/tool.ts";
import { readSettings, type Settings } from "../base/settings.ts";
import { Codemode, type CodemodeOptions } from "../extensions/codemode/extension.ts";
import { type ApprovalOptions, Approvals } from "./approvals.ts";
import { Host, type HostOptions } from "./host.ts";
import { connectMcpServers } from "./mcp/extension.ts";
import type { McpServers } from "./mcp/servers.ts";
import { addWorkspaceTools } from "./workspace/extension.ts";

export interface CreateHostOptions extends Omit<HostOptions, "holdsCatalog" | "approvals">, ApprovalOptions {
  /** Whoever made them closes them. */
  servers?: McpServers;
  /** Adds `read`, `ls`, `find` and `grep`, confined to `cwd`. */
  hasWorkspaceTools?: boolean;
  codemode?: CodemodeOptions;
}

const isServerNamespace = (namespace?: Namespace): boolean => namespace?.name.startsWith("mcp__") ?? false;

const serverHosts = new WeakMap<McpServers, Map<string, Host>>();

/** The servers' tools are registered once, in a host that all sessions with the same settings share. */
function hostOf(servers: McpServers, { trustsHints, voidsWholeServer }: Settings): Host {
  const options = { alwaysNeedsGrant: !trustsHints, voidsWholeServer };
  const key = JSON.stringify(options);
  const hosts = serverHosts.get(servers) ?? new Map<string, Host>();
  let host = hosts.get(key);
  if (!host) {
    host = new Host();
    connectMcpServers(host, servers, options);
    serverHosts.set(servers, hosts.set(key, host));
  }
  return host;
}

/** A host with the `codemode` tool, in which any tool that is not marked harmless needs a grant. */
export function createHost(options: CreateHostOptions = {}): Host {
  const { servers } = options;
  const { limits, holdsCatalog } = readSettings(options.settings?.codemode, options.codemode?.defaults).settings;
  const approvals = new Approvals();
  const host = new Host({ ...options, holdsCatalog, approvals });
  const codemode = new Codemode(host, { ...options.codemode, isListedElsewhere: servers && isServerNamespace });
  host.registerTool({
    ...codemode.tool,
    // Each call inside a script is judged on its own.
    isHarmless: true,
    isOffered: (callable) =>
      !codemode.settings.needsServers || callable.some(({ namespace }) => isServerNamespace(namespace)),
  });
  if (options.hasWorkspaceTools) addWorkspaceTools(host, limits);

  let current = options;
  const configure = (changes: Partial<CreateHostOptions>) => {
    current = { ...current, ...changes };
    approvals.configure(current);
    if (servers) host.share(hostOf(servers, codemode.settings));
  };
  configure({});
  host.on("configure", configure);
  return host;
}
