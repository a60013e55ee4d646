// Puts a host together from the core and the extensions.
import type { Namespace } from "../api/tool.ts";
import { readSettings } from "../base/settings.ts";
import { Codemode, type CodemodeOptions } from "../extensions/codemode/extension.ts";
import { type ApprovalOptions, requireApprovals } from "./approvals.ts";
import { Host, type HostOptions } from "./host.ts";
import { connectMcpServers } from "./mcp/extension.ts";
import type { McpServers } from "./mcp/servers.ts";
import { addWorkspaceTools } from "./workspace/extension.ts";

export interface CreateHostOptions extends Omit<HostOptions, "holdsCatalog">, ApprovalOptions {
  /** Whoever made them closes them. */
  servers?: McpServers;
  /** Adds `read`, `ls`, `find` and `grep`, confined to `cwd`. */
  hasWorkspaceTools?: boolean;
  codemode?: CodemodeOptions;
}

const isServerNamespace = (namespace?: Namespace): boolean => namespace?.name.startsWith("mcp__") ?? false;

/** A host with the `codemode` tool, in which any tool that is not marked harmless needs a grant. */
export function createHost(options: CreateHostOptions = {}): Host {
  const { servers } = options;
  const { limits, holdsCatalog, needsServers, trustsHints } = readSettings(
    options.settings?.codemode,
    options.codemode?.defaults,
  ).settings;
  const host = new Host({ ...options, holdsCatalog });
  const codemode = new Codemode(host, { ...options.codemode, isListedElsewhere: servers && isServerNamespace });
  host.registerTool({
    ...codemode.tool,
    // Each call inside a script is judged on its own.
    isHarmless: true,
    isOffered: (callable) => !needsServers || callable.some(({ namespace }) => isServerNamespace(namespace)),
  });
  requireApprovals(host, options);
  if (options.hasWorkspaceTools) addWorkspaceTools(host, limits);
  if (servers) connectMcpServers(host, servers, { alwaysNeedsGrant: !trustsHints });
  return host;
}
