import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { range, servers } from "../../fixtures/tools.js";
import { BIN, codemode, configFile, environment, isRunning, run } from "../support/command.js";

describe("codemode run", () => {
  test("prints the output alone, in order and uncut", async () => {
    expect(await run(`console.log("a"); text({ b: 1 }); return "c".repeat(200_000)`)).toEqual({
      code: 0,
      stderr: "",
      stdout: `a\n{"b":1}\n${"c".repeat(200_000)}\n`,
    });
  });

  test("leaves the shapes that it saw for the next run", async () => {
    const options = {
      config: { mcpServers: { demo: servers.everything() }, allow: ["*"] },
      env: { XDG_STATE_HOME: scratch() },
    };
    await run(`await tools.demo.echo({ message: "hello" })`, options);
    expect((await run(`return await api("demo.echo")`, options)).stdout).toContain("prose, not JSON");
  });

  test("exits 1 with the error on stderr, and offers no resume", async () => {
    const { code, stdout, stderr } = await run(`text("so far");\nnull.x`);
    expect([code, stdout]).toEqual([1, "so far\n"]);
    expect(stderr).toBe("codemode: TypeError: cannot read property 'x' of null\n  at line 2: null.x\n");
    expect(JSON.parse((await run("null.x", { args: ["--json"] })).stdout)).toMatchObject({
      isError: true,
      details: { failure: { kind: "script", line: 1 } },
    });
  });

  test.each([
    [[], "Usage:"],
    [["walk"], "no command walk"],
    [["run"], "takes one script"],
    [["run", "missing.js"], "missing.js does not exist"],
    [["run", "-", "--http", "1"], "no option --http"],
    [["run", "-", "--fork", "a"], "needs --session"],
    [["run", "-", "--config", "missing.json"], "missing.json does not exist"],
    [["serve", "--http", "high"], "port number"],
  ])("exits 2 for %j", async (args, reason) => {
    expect(await codemode(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
  });

  test("has --help and --version", async () => {
    expect([(await codemode(["--help"])).stdout, (await codemode(["--version"])).stdout]).toEqual([
      expect.stringContaining("run FILE|-"),
      expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
    ]);
  });

  test("reads the user's config, and a project's only when it is named", async () => {
    const config = JSON.stringify({ codemode: { limits: { outputItems: 1 } } });
    const folder = scratch({ "codemode.json": config });
    expect((await run("text(1); text(2)", { cwd: folder })).code).toBe(0);
    expect((await run("text(1); text(2)", { env: { XDG_CONFIG_HOME: folder } })).code).toBe(1);
  });

  test("keeps the store in a session file, which forks and survives runs side by side", async () => {
    const args = ["--session", join(scratch(), "s.jsonl")];
    const count = `const n = (load("n") ?? 0) + 1; await sleep(30); store("n", n); return n`;
    const { entryId } = JSON.parse((await run(count, { args: [...args, "--json"] })).stdout);
    const counts = await Promise.all(range(4, () => run(count, { args })));
    expect(counts.map(({ stdout }) => Number(stdout)).sort()).toEqual([2, 3, 4, 5]);
    expect((await run(count, { args: [...args, "--fork", entryId] })).stdout).toBe("2\n");
    expect((await run(count, { args: [...args, "--fork", "nope"] })).code).toBe(2);
    expect((await run(count)).stderr).toContain("no session to keep the store");
  });
});

describe("servers", () => {
  const moody = (more) => ({ mcpServers: { moody: { ...servers.moody(), ...more } } });

  test("a tool that can change something needs a pattern, and the refusal gives the line to add", async () => {
    const script = `String(await tools.moody.change({ value: 1 }))`;
    expect((await run(script, { config: moody() })).stderr).toContain('"allow": ["mcp__moody__change"]');
    expect((await run(script, { config: moody(), args: ["--allow", "mcp__moody__chang"] })).code).toBe(1);
    expect((await run(script, { config: moody(), args: ["--allow", "mcp__moody__c*"] })).stdout).toBe("changed 1\n");
    expect((await run(script, { config: { ...moody(), allow: ["*"] } })).stdout).toBe("changed 1\n");
  });

  test("one that is missing, crashes or hangs is reported with its stderr, masked, and the others work", async () => {
    const shell = (command, more) => ({ command: "sh", args: ["-c", command], env: { KEY: "s3cret-value" }, ...more });
    const mcpServers = {
      missing: { command: "no-such-program" },
      crashes: shell('echo "bad $KEY" >&2; exit 3'),
      hangs: shell("echo thinking >&2; sleep 600", { timeout: 0.5 }),
      fine: servers.moody(),
    };
    const { stdout, stderr } = await run(
      `for (const name of ${JSON.stringify(Object.keys(mcpServers))}) text(String(await tools[name].noise().catch((e) => e.message)))`,
      { config: { mcpServers } },
    );
    expect(stdout).toMatch(
      /no-such-program was not found\n.*code 3.*\nbad \*\*\*\n.*timeout of 0.5 s.*\nthinking\nstill here\n$/,
    );
    expect(stderr).toContain("not MCP on stdout, which is ignored: Listening for requests");
    expect(stdout + stderr).not.toContain("s3cret");
  });

  test("results arrive whole: over 10 MiB, against their own schema, and with secrets untouched", async () => {
    const script = `[(await tools.moody.big({ chars: 12e6 })).content[0].text.length, await tools.moody.mismatch(), await tools.moody.env({ name: "KEY" }), await tools.moody.env({ name: "CODEMODE_TOKEN" })].join()`;
    expect(
      (await run(script, { config: moody({ env: { KEY: "!echo s3cret" } }), env: { CODEMODE_TOKEN: "ours" } })).stdout,
    ).toBe("12000000,the content,s3cret,unset\n");
  });

  test("a call has its server's timeout, which progress restarts", async () => {
    const script = `text(String(await tools.moody.wait({ ms: 4500, every: 300 }))); await tools.moody.wait({ ms: 60000 })`;
    expect(await run(script, { config: moody({ timeout: 3 }) })).toMatchObject({
      stdout: "waited\n",
      stderr: expect.stringContaining("timeout of 3 s"),
    });
  });

  test.each(["its end", "SIGTERM"])("servers and their children stop with the command, at %s", async (how) => {
    const journal = join(scratch({ journal: "" }), "journal");
    const script = `text([await tools.moody.pid(), await tools.moody.child()].join()); ${how === "SIGTERM" ? "await tools.moody.wait({ ms: 60000 })" : ""}`;
    const child = spawn(
      process.execPath,
      [BIN, "run", "-", "--config", configFile({ mcpServers: { moody: servers.moody(journal) } })],
      { env: environment() },
    );
    const output = once(child.stdout, "data");
    child.stdin.end(script);
    if (how === "SIGTERM")
      await vi.waitUntil(() => readFileSync(journal, "utf8").includes("wait"), 20_000).then(() => child.kill());
    await once(child, "exit");
    expect(
      String(await output)
        .trim()
        .split(",")
        .map(isRunning),
    ).toEqual([false, false]);
  });

  test("a Streamable HTTP server works, and needs a grant even to read", async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    probe.close();
    const { command, args } = servers.everything("streamableHttp");
    const server = spawn(command, args, { env: { ...process.env, PORT: String(port) } });
    onTestFinished(() => server.kill());
    await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/`), 20_000);
    const config = { mcpServers: { far: { url: `http://127.0.0.1:${port}/mcp` } } };
    const script = `String(await tools.far.echo({ message: "hi" }))`;
    expect((await run(script, { config })).stderr).toContain("needs a grant");
    expect((await run(script, { config, args: ["--allow", "mcp__far__*"] })).stdout).toBe("Echo: hi\n");
  });

  test("codemode tools shows each server's state, or the declarations that match, and never starts itself in a loop", async () => {
    const folder = scratch({
      "wrapper.sh": `echo started >> "$1.log"; exec "${process.execPath}" "${BIN}" serve --config "$1"`,
    });
    const file = join(folder, "config.json");
    const mcpServers = {
      memory: servers.memory(folder),
      off: { command: "x", enabled: false },
      hidden: { command: "sh", args: [join(folder, "wrapper.sh"), file] },
    };
    writeFileSync(file, JSON.stringify({ mcpServers }));
    expect((await codemode(["tools", "--config", file])).stdout).toMatch(
      /memory +ready, \d+ tools\nhidden +failed: it is codemode itself\noff +skipped: disabled/,
    );
    expect(readFileSync(`${file}.log`, "utf8")).toBe("started\n");
    expect((await codemode(["tools", "delete", "relations", "--config", file])).stdout).toContain(
      "mcp__memory__delete_relations(args: { relations:",
    );
  });
});
