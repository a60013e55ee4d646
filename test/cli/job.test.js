// `codemode run` as cron and pipes use it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, scratch } from "../../fixtures/scratch.js";
import { range } from "../../fixtures/tools.js";
import { BIN, codemode, configFile, environment, run } from "../support/command.js";

/** The records of a failed run are in the state folder, which the next run must share. */
const env = { XDG_STATE_HOME: scratch() };

function start(args, cwd) {
  const child = spawn(process.execPath, [BIN, "run", ...args], { cwd, env: environment(env) });
  onTestFinished(() => child.kill("SIGKILL"));
  return child;
}

/** Runs job.js in a shell line, where `run` stands for the command. */
const inShell = (script, line) =>
  spawnSync("bash", ["-c", `set -o pipefail; run() { "${process.execPath}" "${BIN}" run job.js "$@"; }; ${line}`], {
    cwd: scratch({ "job.js": script }),
    env: environment(),
    encoding: "utf8",
  });

function tracker() {
  const ledger = join(scratch({ ledger: "" }), "ledger");
  const github = { command: process.execPath, args: [join(ROOT, "fixtures/tracker-server.js"), ledger] };
  return {
    args: ["--config", configFile({ mcpServers: { github }, allow: ["*"] }), "--session", `${ledger}.jsonl`],
    titles: () => fs.readFileSync(ledger, "utf8").split("\n").slice(0, -1),
    refuse: (title) => fs.writeFileSync(`${ledger}.down`, title),
    /** Spares a test the seconds that a dead or suspended run's lock takes to go stale. */
    ageLock: () => fs.existsSync(`${ledger}.jsonl.lock`) && fs.utimesSync(`${ledger}.jsonl.lock`, 0, 0),
  };
}

test("input holds the arguments and the piped text, and is empty without them", async () => {
  const cwd = scratch({ "job.js": "return input" });
  const args = ["run", "job.js", "--arg", "a=1=2", "--arg", "b=", "--input", "-"];
  expect(JSON.parse((await codemode(args, { cwd, input: "\uFEFFé\r\n" })).stdout)).toEqual({
    a: "1=2",
    b: "",
    text: "é\r\n",
  });
  expect((await codemode(["run", "job.js"], { cwd })).stdout).toBe("{}\n");
  expect((await codemode([...args, "--arg", "text=x"], { cwd })).code).toBe(2);
});

test("output comes as it is made", async () => {
  const child = start(["job.js"], scratch({ "job.js": `text("first"); await sleep(600_000)` }));
  expect(String(await once(child.stdout, "data"))).toBe("first\n");
});

test("console.error and console.warn go to stderr, also with --json or a budget, and exit(n) is the exit code", async () => {
  const script = `console.log("out"); console.error("bad"); console.warn("odd"); exit(3)`;
  const expected = { code: 3, stdout: "out\n", stderr: "bad\nodd\n" };
  expect(await run(script)).toEqual(expected);
  expect(await run(`// @options: {"max_output_tokens": 50}\n${script}`)).toEqual(expected);
  const { stdout, ...rest } = await run(script, { args: ["--json"] });
  expect({ ...rest, stdout: `${JSON.parse(stdout).content[0].text}\n` }).toEqual(expected);
});

test("a budget that the script sets still cuts", async () => {
  const { stdout, stderr } = await run(`// @options: {"max_output_tokens": 50}\ntext("x".repeat(9000))`);
  expect([stdout.length < 400, stderr]).toEqual([true, expect.stringContaining("truncated")]);
});

test("the reference names no limit that is off", async () => {
  expect((await run(`return await api("codemode")`)).stdout).not.toContain("Infinity");
});

test("output that cannot be written whole fails the run before it stores, and a reader that leaves does not", () => {
  const script = `text(load("done") ?? "x".repeat(300_000)); await sleep(50); store("done", "stored")`;
  const cut = inShell(script, `(ulimit -f 200; run --session s >out); echo $?; run --session s | head -c 1`);
  expect(cut).toMatchObject({ stdout: "1\nx", stderr: expect.stringContaining("could not be written"), status: 0 });
});

test("write refuses the run's own session file", async () => {
  const job = { cwd: scratch(), args: ["--write", "--session", "s.jsonl"] };
  await run(`store("done", 7)`, job);
  const refused = await run(`await tools.write({ path: "./s.jsonl", content: "" })`, job);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("this run's session file") });
  expect((await run(`return load("done")`, job)).stdout).toBe("7\n");
});

test("an effect that failed without the script looking exits 1", async () => {
  const { args, refuse } = tracker();
  refuse("a");
  const call = `await tools.github.issue_write({ title: "a" })`;
  expect(await run(`${call}; text("done")`, { args })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("down"),
  });
  expect((await run(`text((${call}).isError)`, { args })).code).toBe(0);
});

test("a run that exits 1 for such an effect can be resumed", async () => {
  const { args, titles, refuse } = tracker();
  const script = `for (const title of "abc") await tools.github.issue_write({ title })`;
  refuse("b");
  expect((await run(script, { args, env })).stderr).toContain("--resume");
  refuse("");
  expect([(await run(script, { args: [...args, "--resume"], env })).code, titles()]).toEqual([0, ["a", "c", "b"]]);
});

test("a run that was suspended while another used the session fails rather than lose a write", async () => {
  const { args, ageLock } = tracker();
  const child = start(["job.js", ...args], scratch({ "job.js": `text(""); await sleep(500); store("a", 1)` }));
  await once(child.stdout, "data");
  child.kill("SIGSTOP");
  ageLock();
  await run(`store("b", 1)`, { args });
  child.kill("SIGCONT");
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Another run took over")]);
  expect((await run(`load("b")`, { args })).stdout).toBe("1\n");
});

test("the session file does not grow by a run's output", async () => {
  const path = join(scratch(), "s");
  await run(`"x".repeat(1e6)`, { args: ["--session", path] });
  expect(fs.statSync(path).size).toBeLessThan(1000);
});

test("file-todos.js fails half-way, and resumes without opening an issue twice", async () => {
  const { args, titles, refuse } = tracker();
  const cwd = scratch({ "a.js": "// TODO: one\n", "b.py": "# TODO: two\r\n# TODO: three\r\n" });
  const job = (...more) =>
    codemode(["run", join(ROOT, "examples/file-todos.js"), "--write", ...args, ...more], { cwd, env });
  refuse("three");
  expect(await job("--arg", "repo=o/r")).toMatchObject({ code: 1, stderr: expect.stringContaining("--resume") });
  expect(await job()).toMatchObject({ code: 2, stderr: expect.stringMatching(/earlier run.*--resume/) });
  refuse("");
  expect(await job("--arg", "repo=o/r", "--resume")).toMatchObject({ code: 0 });
  expect([titles(), fs.readFileSync(join(cwd, "b.py"), "utf8")]).toEqual([
    ["one", "two", "three"],
    "# TODO(#2): two\r\n# TODO(#3): three\r\n",
  ]);
  expect((await job("--arg", "repo=o/r")).stderr).toBe("0 files have TODOs without an issue\n");
});

test("a resumed run does not write what it read before over a newer file", async () => {
  const cwd = scratch({ a: "old" });
  const args = ["--write", "--session", join(scratch(), "s")];
  const script = `const a = await tools.read({ path: "a" }); await tools.write({ path: "b", content: "" });`;
  await run(`${script} null.x`, { cwd, env, args });
  fs.writeFileSync(join(cwd, "a"), "newer");
  const rest = `await tools.write({ path: "a", content: a + "!" })`;
  const { stderr } = await run(script + rest, { cwd, env, args: [...args, "--resume"] });
  expect([fs.readFileSync(join(cwd, "a"), "utf8"), stderr]).toEqual(["newer", expect.stringContaining("changed")]);
});

test("a job that is killed again and again makes no effect twice, and names each that it skips", async () => {
  const cwd = scratch({
    "job.js": `for (let batch = 0; batch < 200; batch += 4) {
      await Promise.all([0, 1, 2, 3].map((nth) => tools.github.issue_write({ title: String(batch + nth) }).catch((error) => {
        if (!/may have/.test(error.message)) throw error;
        text("unknown " + (batch + nth));
      })));
      text("past " + batch);
    }`,
  });
  const { args, titles, ageLock } = tracker();
  const moments = await fc.sample(fc.record({ batch: fc.nat(44), lateMs: fc.nat(3) }), { numRuns: 8 });
  moments.sort((a, b) => a.batch - b.batch);
  const unknown = new Set();
  let kills = 0;
  for (const [attempt, moment] of [...moments, undefined].entries()) {
    const child = start(["job.js", ...args, ...(attempt > 0 ? ["--resume"] : [])], cwd);
    const ended = Promise.all([text(child.stderr), once(child, "exit")]);
    for await (const line of createInterface(child.stdout)) {
      if (line.startsWith("unknown")) unknown.add(line.slice("unknown ".length));
      if (moment && line === `past ${4 * moment.batch}`) setTimeout(() => child.kill("SIGKILL"), moment.lateMs);
    }
    const [stderr, [code, signal]] = await ended;
    expect(signal ?? code, stderr).toBeOneOf(["SIGKILL", 0]);
    if (code === 0) break;
    kills++;
    ageLock();
  }
  expect(kills).toBeGreaterThan(moments.length / 2);
  expect(titles()).toEqual([...new Set(titles())]);
  expect(new Set([...titles(), ...unknown])).toEqual(new Set(range(200, String)));
  // Only the calls that were under way, or whose answers had just come, are in doubt.
  expect(unknown.size).toBeLessThanOrEqual(8 * kills);
}, 120_000);
