// Real MCP clients of both generations, connected to `codemode serve` over both transports.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as current from "@modelcontextprotocol/client";
import { StdioClientTransport as CurrentStdio } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished, vi } from "vitest";
import { textIn } from "../../fixtures/pi.js";
import { scratch } from "../../fixtures/scratch.js";
import { servers } from "../../fixtures/tools.js";
import { BIN, configFile, environment } from "./command.js";

export const CLIENTS = ["sdk", "current"].flatMap((generation) =>
  ["stdio", "http"].map((over) => ({ generation, over })),
);

/** A config with one server, and the calls that have reached it. */
export function moody(more) {
  const file = join(scratch({ journal: "" }), "journal");
  return {
    config: { mcpServers: { moody: { ...servers.moody(file), ...more } } },
    journal: () => readFileSync(file, "utf8").split("\n").filter(Boolean),
  };
}

export async function serveHttp(config, env) {
  const child = spawn(process.execPath, [BIN, "serve", "--http", "0", "--config", configFile(config)], {
    env: environment(env),
  });
  onTestFinished(() => child.kill());
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  await vi.waitUntil(() => said.includes("/mcp"), 20_000);
  return { url: new URL(/http\S+/.exec(said)[0]), token: /token: (\S+)/.exec(said)?.[1], said };
}

/** `answer` stands for the person who is asked. Without it, the client cannot ask. */
export async function connect(
  { generation, over },
  target,
  { answer, name = "test", maxRounds, env, onListChanged = () => {} } = {},
) {
  const isCurrent = generation === "current";
  const info = { name, version: "1" };
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const client = isCurrent
    ? new current.Client(info, {
        capabilities,
        inputRequired: { maxRounds },
        versionNegotiation: { mode: { pin: "2026-07-28" } },
        listChanged: { tools: { autoRefresh: false, onChanged: onListChanged } },
      })
    : new Client(info, { capabilities });
  if (answer)
    client.setRequestHandler(isCurrent ? "elicitation/create" : ElicitRequestSchema, ({ params }) => answer(params));
  if (!isCurrent) client.setNotificationHandler(ToolListChangedNotificationSchema, onListChanged);

  const path = over === "stdio" ? configFile(target) : undefined;
  if (path) {
    const Transport = isCurrent ? CurrentStdio : StdioClientTransport;
    await client.connect(
      new Transport({
        command: process.execPath,
        args: [BIN, "serve", "--config", path],
        env: environment(env),
        stderr: "ignore",
      }),
    );
  } else {
    const Transport = isCurrent ? current.StreamableHTTPClientTransport : StreamableHTTPClientTransport;
    const { url, token } = target.url ? target : await serveHttp(target, env);
    await client.connect(new Transport(url, { requestInit: { headers: { Authorization: `Bearer ${token}` } } }));
  }
  onTestFinished(() => client.close());

  async function call(name, args, options) {
    const params = { name, arguments: args };
    const result = await (isCurrent ? client.callTool(params, options) : client.callTool(params, undefined, options));
    return { ...result, text: textIn(result) };
  }
  return {
    client,
    configPath: path,
    call,
    run: (code, options) => call("codemode", { code }, options),
    tools: async () => (await client.listTools()).tools,
  };
}
