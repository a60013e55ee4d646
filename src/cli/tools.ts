// `codemode tools`: what a script could call.
import { readSettings } from "../base/settings.ts";
import { inert } from "../base/terminal.ts";
import { oneLine, plural } from "../base/text.ts";
import { Catalog } from "../catalog/catalog.ts";
import { Lookups } from "../catalog/lookups.ts";
import { ScriptTools } from "../catalog/script-tools.ts";
import { movedFiles } from "../core/config/config.ts";
import { createHost } from "../core/create-host.ts";
import type { McpServer } from "../core/mcp/server.ts";
import { namespaceOf } from "../core/mcp/tools.ts";
import type { Invocation } from "./commands.ts";
import { aborted, type CommandContext, configOptions, withServers } from "./context.ts";
import { StatusLine } from "./status-line.ts";

function overview({ config, servers }: CommandContext, catalog: Catalog): string {
  const stateOf = (server: McpServer) =>
    server.state === "ready"
      ? `ready, ${plural(catalog.group(namespaceOf(server).name)?.tools.length ?? 0, "tool")}`
      : `failed: ${server.problem}`;
  const builtins = createHost({ hasWorkspaceTools: true }).registry.snapshot.callable.map(({ name }) => name);
  const rows = [
    ["builtin", `${builtins.join(", ")} (codemode run only)`],
    ...servers.all.map((server) => [oneLine(server.config.name), stateOf(server)]),
    ...config.skipped.map(({ name, reason }) => [oneLine(name), `skipped: ${reason}`]),
  ];
  const width = Math.max(...rows.map(([name = ""]) => name.length)) + 2;
  const lines = rows.map(
    ([name = "", state = ""]) => name.padEnd(width) + state.replaceAll("\n", `\n${" ".repeat(width + 2)}`),
  );
  if (rows.length > 1) return lines.join("\n");
  const others = movedFiles().map((file) => `For those that setup moved: codemode tools ${configOptions([file])}`);
  return [...lines, `No MCP server is configured in ${config.path}`, ...others].join("\n");
}

export default function tools(invocation: Invocation): Promise<number> {
  const query = invocation.operands.join(" ");
  const status = new StatusLine();
  status.text = "connecting";
  // The overview has each server's problem in its row.
  return withServers(invocation, query ? status.say : () => {}, async (context) => {
    const { servers, hostOptions, config, signal } = context;
    // A state is true only of a server that was tried. A search can go by the kept listings.
    await Promise.race([query ? servers.started() : servers.check(), aborted(signal)]);
    status.stop();
    if (signal.aborted) return 1;
    const { limits } = readSettings(config.codemode).settings;
    const catalog = new Catalog(createHost({ ...hostOptions, hasWorkspaceTools: true }).registry.snapshot.callable);
    const lookups = new Lookups(new ScriptTools({ catalog: () => catalog }, limits), { limits });
    console.log(inert(query ? await lookups.api([query], signal) : overview(context, catalog)));
    return 0;
  });
}
