// Resume's records outlive the process, and never lead to overwriting what changed meanwhile.
import { appendFileSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { beforeEach, expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { DATA, hang, READ_ONLY, range, tool } from "../../fixtures/tools.js";
import { pi, withOptions } from "../support/hosts.js";

const resumed = (script) => withOptions({ resume: true }, script);

beforeEach(() => {
  process.env.XDG_STATE_HOME = scratch();
});

function recordFiles() {
  const folder = join(process.env.XDG_STATE_HOME, "codemode/records");
  return statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Gives a function that opens the same session again, in a new extension. */
function restartable(options) {
  const cwd = scratch(options.files);
  const first = SessionManager.create(cwd, scratch());
  let starts = 0;
  return () => pi({ ...options, cwd, sessionManager: starts++ ? SessionManager.open(first.getSessionFile()) : first });
}

test("results are reused after each restart, until the script succeeds and its files go", async () => {
  const send = tool("send", ({ n }) => `sent ${n} 漢`);
  const start = restartable({ tools: [send] });
  const lines = [1, 2, 3].map((n) => `text(await tools.send({ n: ${n} }));`);
  await (await start()).run(`${lines[0]} null.x`);
  await (await start()).run(resumed(`${lines[0]} ${lines[1]} null.x`));
  expect(recordFiles().map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
  expect(await (await start()).run(resumed(lines.join("")))).toSucceedWith("sent 1 漢", "sent 3 漢", "Reused 2 calls");
  await expect.poll(() => [send.calls.length, recordFiles()]).toEqual([3, []]);
});

test("large results, which cross and are written in slices, are reused whole after a restart", async () => {
  const data = { text: "é漢😀".repeat(1_500_000), rows: range(200_000, (id) => ({ id })) };
  const fetch = tool("fetch", () => data, DATA);
  const send = tool("send", () => String(statSync(recordFiles()[0]).size > 24_000_000));
  const start = restartable({ tools: [fetch, send] });
  const work = `const all = await Promise.all([1, 2].map((n) => tools.fetch({ n })));
    text(all.map(({ text, rows }) => text === "é漢😀".repeat(1_500_000) && rows.every(({ id }, at) => id === at) && rows.length));
    text("on disk " + (await tools.send({ rows: all[0].rows }))); await tools.fetch({ n: 3 });`;
  expect(await (await start()).run(`${work} null.x`)).toFailWith("[200000,200000]", "on disk true");
  expect(await (await start()).run(resumed(work))).toSucceedWith("[200000,200000]", "Reused 4 calls");
  expect([fetch.calls.length, send.calls.length]).toEqual([3, 1]);
});

test("a call is on the disk before it is sent", async () => {
  const send = tool("send", () => readFileSync(recordFiles()[0], "utf8"));
  const { run } = await pi({ tools: [send] });
  expect(await run("return tools.send({ to: 'kim' })")).toSucceedWith(/kim.*"outcome":"unknown"/);
});

test("a script that only reads writes nothing, even when it fails", async () => {
  const { run } = await pi({ tools: [tool("look", undefined, READ_ONLY)] });
  await run("await tools.look(); null.x");
  expect(recordFiles()).toEqual([]);
  await run(`await tools.bash({ command: "true" })`);
  await expect.poll(recordFiles).toEqual([]);
});

test("an effect after a restart, before any script, makes the records stale for good", async () => {
  const send = tool("send");
  const start = restartable({ tools: [send] });
  await (await start()).run("await tools.send(); null.x");
  await (await start()).call("bash", { command: "true" });
  expect(await (await start()).run(resumed("await tools.send()"))).toFailWith("may be stale");
  expect(send.calls).toHaveLength(1);
});

test("a last line that a crash cut off does no harm, and a damaged one stops the resume", async () => {
  const [send, slow] = [tool("send"), hang()];
  const start = restartable({ tools: [send, slow] });
  await (await start()).run(withOptions({ timeout_ms: 700 }, "await tools.send(); await tools.hang()"));
  const [file] = recordFiles();
  appendFileSync(file, '{"id":"half');
  writeFileSync(file.replace(".log", "-empty.log"), "");
  const script = "await tools.send(); await tools.hang().catch(() => {}); await tools.send({ n: 2 }); null.x";
  expect(await (await start()).run(resumed(script))).toFailWith("Outcome unknown, so not sent again: hang {}");
  expect(await (await start()).run(resumed(script))).toFailWith("Reused 2 calls");
  for (const path of recordFiles()) writeFileSync(path, readFileSync(path, "utf8").replace('{"id"', "garbage"));
  expect(await (await start()).run(resumed(script))).toFailWith("damaged", "nothing ran");
  expect([send.calls.length, slow.calls.length]).toEqual([2, 1]);
});

test("a file that was cut after its script ended stops the resume, but not that of a later failure", async () => {
  const send = tool("send");
  const start = restartable({ tools: [send] });
  const script = "for (let n = 0; n < 9; n++) await tools.send({ n });";
  await (await start()).run(`${script} null.x`);
  truncateSync(recordFiles()[0], statSync(recordFiles()[0]).size >> 1);
  expect(await (await start()).run(resumed(script))).toFailWith("damaged");
  writeFileSync(recordFiles()[0], "garbage");
  await (await start()).run("await tools.send(); null.x");
  expect(await (await start()).run(resumed("await tools.send()"))).toSucceedWith("Reused 1 call");
  expect(send.calls).toHaveLength(10);
});

test("with a state folder that cannot be written, resume holds in the process and the result says so", async () => {
  process.env.XDG_STATE_HOME = join(scratch({ file: "" }), "file");
  const { run } = await pi({ tools: [tool("send")] });
  expect(await run("await tools.send(); null.x")).toFailWith("end with this process");
  expect(await run(resumed("await tools.send()"))).toSucceedWith("Reused 1 call");
});

const SEEN_BY_COMMAND = `const b = (await tools.bash({ command: "cat b" })).output; await tools.bash({ command: "echo x > made" });`;
const SEEN_BY_READ = `const b = await tools.read({ path: "b" }); await tools.bash({ command: "echo x > made" });`;
const WRITES = [
  `await tools.write({ path: "b", content: b + "+" })`,
  `await tools.bash({ command: "printf %s+ " + b + " >b" })`,
];

test.each([SEEN_BY_COMMAND, SEEN_BY_READ].flatMap((start) => WRITES.map((write) => [start, write])))(
  "newer work is spared, and only that: %s %s",
  async (start, write) => {
    for (const isChanged of [true, false]) {
      const { run, cwd } = await pi({ files: { b: "old" } });
      await run(`${start} null.x`);
      if (isChanged) writeFileSync(join(cwd, "b"), "new");
      const result = await run(resumed(`${start} await tools.bash({ command: "wc made" }); ${write}`));
      expect([!!result.isError, readFileSync(join(cwd, "b"), "utf8")]).toEqual(
        isChanged ? [true, "new"] : [false, "old+"],
      );
    }
  },
);

test("a call that a later script repeated on purpose does not stop the resume of a newer failure", async () => {
  const { run } = await pi({ tools: [tool("step")] });
  const job = (stop) => [1, 2, 3].map((n) => (n === stop ? "null.x;" : `await tools.step({ n: ${n} });`)).join("");
  for (const stop of [3, 0, 2]) await run(job(stop));
  expect(await run(resumed(job(0)))).toSucceedWith("Reused 1 call");
});

test("a failure names the paths and commands of its effects, and no content", async () => {
  const { run } = await pi();
  const { details } = await run(
    `await tools.write({ content: "sec" + "ret", path: "a" }); await tools.bash({ command: "true" }); null.x`,
  );
  expect(details.failure.calls).toMatch(/write \{"path":"a"\}: done\n- bash \{"command":"true"\}: done/);
});

test("a script that worked on one folder's files is not resumed in another", async () => {
  const cwd = scratch();
  const first = SessionManager.create(cwd, scratch());
  const script = `await tools.write({ path: "a", content: "made" });`;
  await (await pi({ cwd, sessionManager: first })).run(`${script} null.x`);
  const moved = await pi({ sessionManager: SessionManager.open(first.getSessionFile()) });
  expect(await moved.run(resumed(script))).toFailWith(cwd, "nothing ran");
});
