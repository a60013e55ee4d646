// Our other ways in: `codemode run`, `codemode serve` and `CodemodeSandbox`.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CodemodeSandbox } from "../dist/index.js";
import { textIn } from "../fixtures/pi.js";
import { ROOT, scratch } from "../fixtures/scratch.js";
import { servers } from "../fixtures/tools.js";
import { checked, race, table, timed, times } from "./measure.js";
import { records, textFile } from "./workloads.js";

const BIN = join(ROOT, "dist/codemode.js");

export async function run() {
  const cwd = scratch({ "small.txt": textFile(1e6), "large.txt": textFile(10e6) });
  const env = { ...process.env, XDG_CONFIG_HOME: cwd };
  const node = (args, input, expected) => () =>
    timed(() => checked({ text: String(execFileSync(process.execPath, args, { cwd, env, input })) }, expected));
  const row = table("`codemode run`", "ms", "`node -e 0`, ms", "Ratio");
  for (const [name, script, expected] of [
    ["One line", "return 6 * 7", "42"],
    ["List a folder", "return tools.ls({})", "small.txt"],
    ["Read 1 MB", `return (await tools.read({ path: "small.txt" })).length`, "999999"],
    ["Read 10 MB", `return (await tools.read({ path: "large.txt" })).length`, "9999999"],
  ]) {
    const [ours, bare] = await race([node([BIN, "run", "-"], script, expected), node(["-e", "0"], "", "")]);
    row(name, ours, bare, times(ours / bare));
  }
}

async function connect(server, state = process.env.XDG_STATE_HOME) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ ...server, env: { XDG_STATE_HOME: state }, stderr: "ignore" }));
  return client;
}

function gateway() {
  const config = JSON.stringify({ mcpServers: { all: servers.everything() }, allow: ["*"] });
  const args = [BIN, "serve", "--config", join(scratch({ "config.json": config }), "config.json")];
  return { command: process.execPath, args };
}

/** From the start of the process until a client has a tool's declaration. */
export async function lazyServe() {
  const front = gateway();
  const starter = (server, stateOf, ask) => async () => {
    let client;
    const ms = await timed(async () => {
      client = await connect(server, stateOf());
      checked({ text: JSON.stringify([await client.listTools(), await ask?.(client)]) }, "Echoes back");
    });
    await client.close();
    return ms;
  };
  const lookUp = (client) => client.callTool({ name: "codemode", arguments: { code: 'return api("all")' } });
  const kept = scratch();
  const figures = await race(
    [starter(front, () => kept, lookUp), starter(front, scratch, lookUp), starter(servers.everything(), scratch)],
    { rounds: 5, warmUps: 1 },
  );
  const row = table("Starting `codemode serve`", "With a kept catalog, ms", "With none, ms", "The server alone, ms");
  row("Until the first declaration", ...figures);
}

export async function serve() {
  const [front, direct] = await Promise.all([connect(gateway()), connect(servers.everything())]);
  const call = (client, name, args) => () =>
    timed(async () => checked({ text: textIn(await client.callTool({ name, arguments: args })) }, "Echo: x"));
  const row = table("`codemode serve`", "A script, ms", "A direct call, ms", "Ratio");
  for (const chars of [10, 100_000, 1_000_000]) {
    const code = `return (await tools.all.echo({ message: "x".repeat(${chars}) })).content[0].text.slice(0, 20)`;
    const [ours, bare] = await race(
      [call(front, "codemode", { code }), call(direct, "echo", { message: "x".repeat(chars) })],
      { rounds: chars > 10 ? 11 : 61, warmUps: 5 },
    );
    row(`Echo ${chars.toLocaleString("en")} characters`, ours, bare, times(ours / bare));
  }
  await Promise.all([front.close(), direct.close()]);
}

export async function sandbox() {
  const data = { 3000: records(3000), 30000: records(30_000) };
  const box = new CodemodeSandbox({
    tools: [
      { name: "echo", execute: (args) => args },
      { name: "orders", execute: ({ size }) => data[size] },
    ],
  });
  const row = table("`CodemodeSandbox`", "Usual size, ms", "Ten times that, ms");
  for (const [name, size, script] of [
    [
      "1,000 calls in a row",
      1000,
      (size) => `let id = 0; while (id < ${size}) id = (await tools.echo({ id })).id + 1; id`,
    ],
    [
      "5,000 calls at once",
      5000,
      (size) => `(await Promise.all([...Array(${size})].map(() => tools.echo({})))).length`,
    ],
    ["3,000 records in", 3000, (size) => `(await tools.orders({ size: ${size} })).length`],
    [
      "3,000 records out and in",
      3000,
      (size) => `(await tools.echo({ all: await tools.orders({ size: ${size} }) })).all.length`,
    ],
    ["5,000 timers", 5000, (size) => `(await Promise.all([...Array(${size})].map(() => sleep(0)))).length`],
  ]) {
    const measure = (size) => () =>
      timed(async () => {
        const { value, error } = await box.execute(script(size));
        checked({ isError: !!error, text: JSON.stringify(error ?? value) }, `${size}`);
      });
    row(name, ...(await race([measure(size), measure(10 * size)], { rounds: 3, warmUps: 1 })));
  }
  await box.close();
}
