// How to configure each real client and run one turn in it. `answer` stands for the person, and gets every question.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Exchanges lines of JSON with a program until `onMessage` returns true. */
async function talk([command, ...args], options, opening, onMessage) {
  const child = spawn(command, args, { ...options, stdio: "pipe", timeout: 240_000 });
  const exited = once(child, "exit");
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  opening.forEach(send);
  try {
    for await (const line of createInterface({ input: child.stdout })) if (onMessage(JSON.parse(line), send)) return;
    throw new Error(`${command} ended early: ${stderr}`);
  } finally {
    child.stdin.end();
    await exited;
  }
}

const envOptions = (env = {}) => Object.entries(env).flatMap((pair) => ["--env", pair.join("=")]);

export const DRIVERS = {
  "claude-code": {
    program: "claude",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "mock",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      // As with Anthropic's own address, tools are left out until they are searched for.
      ENABLE_TOOL_SEARCH: "true",
    }),
    files: () => ({}),
    // Half in the default scope, which is this project's.
    add: (name, { command, env }, index) => [
      "mcp",
      "add",
      name,
      "--scope",
      index % 2 ? "user" : "local",
      ...envOptions(env),
      "--",
      ...command,
    ],
    turn: (options, answer) =>
      talk(
        "claude -p --verbose --input-format stream-json --output-format stream-json --permission-mode default --permission-prompt-tool stdio".split(
          " ",
        ),
        options,
        [
          { type: "control_request", request_id: "start", request: { subtype: "initialize" } },
          { type: "user", message: { role: "user", content: "Go." } },
        ],
        ({ type, request_id, request }, send) => {
          if (type !== "control_request") return type === "result";
          const given = answer(request.requested_schema);
          const response =
            request.subtype === "can_use_tool" ? { behavior: "allow", updatedInput: request.input } : given;
          send({ type: "control_response", response: { subtype: "success", request_id, response } });
        },
      ),
  },

  codex: {
    program: "codex",
    env: () => ({}),
    files: (url) => ({
      ".codex/config.toml": `# A model that is not there.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
`,
    }),
    add: (name, { command, env }) => ["mcp", "add", name, ...envOptions(env), "--", ...command],
    // Its command has no option for a variable that is to be passed on.
    passOn(home, server, name) {
      const [file, header] = [join(home, ".codex/config.toml"), `[mcp_servers.${server}]`];
      writeFileSync(file, readFileSync(file, "utf8").replace(header, `${header}\nenv_vars = ["${name}"]`));
    },
    turn: (options, answer) =>
      talk(
        ["codex", "app-server"],
        options,
        [{ id: "hello", method: "initialize", params: { clientInfo: { name: "check", version: "1" } } }],
        ({ id, method, params, result, error }, send) => {
          if (error) throw new Error(error.message);
          if (id === "hello") {
            send({ method: "initialized" });
            send({ id: "thread", method: "thread/start", params: { cwd: options.cwd, approvalPolicy: "on-request" } });
          } else if (id === "thread") {
            const input = [{ type: "text", text: "Go." }];
            send({ id: "turn", method: "turn/start", params: { threadId: result.thread.id, input } });
          } else if (method === "mcpServer/elicitation/request") send({ id, result: answer(params.requestedSchema) });
          return method === "turn/completed";
        },
      ),
  },
};
