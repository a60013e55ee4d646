// Resume neither repeats an effect nor overwrites newer work, and does not refuse where neither could happen.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { READ_ONLY, tool } from "../../fixtures/tools.js";
import { pi, withOptions } from "../support/hosts.js";

const resumed = (script) => withOptions({ resume: true }, script);
const SEND = "await tools.send();";

test.each([
  ["a resume that worked", [`${SEND} null.x`, resumed("null.x"), resumed(SEND)]],
  ["a success", ["null.x", SEND]],
])("a failure that recorded nothing does not let a resume repeat %s", async (_, scripts) => {
  const send = tool("send");
  const { run } = await pi({ tools: [send] });
  for (const script of scripts) await run(script);
  expect(await run(resumed(SEND))).toFailWith("no records");
  expect(send.calls).toHaveLength(1);
});

test("a resume from an older failure does not send what a success left unknown", async () => {
  const pay = tool("pay", () => Promise.reject(new Error("Request timed out")));
  const { run } = await pi({ tools: [tool("send"), pay] });
  await run(`${SEND} null.x`);
  await run("await tools.pay().catch(() => {})");
  expect(await run(resumed("await tools.pay()"))).toFailWith("may have run");
  expect(pay.calls).toHaveLength(1);
});

test("a failed look does not make records that passed the limit look absent", async () => {
  const send = tool("send", () => "x".repeat(5000));
  const { run } = await pi({ tools: [send], settings: { limits: { resumeBytes: 1000 } } });
  const script = "for (let n = 0; n < 20; n++) await tools.send({ n });";
  await run(`${script} null.x`);
  await run("null.x");
  expect(await run(resumed(script))).toFailWith("resumeBytes");
  expect(send.calls).toHaveLength(20);
});

test("jobs that ran side by side reach their records before a new effect makes them stale", async () => {
  const send = tool("send");
  const { run } = await pi({ tools: [send] });
  const script = (step) => `const all = await Promise.allSettled([0, 1, 2].map(async (job) => {
      for (let n = 0; n < 9; n++) { if (job === 0 && n === ${step}) null.x; await tools.send({ job, n }) } }));
    if (all[0].reason) throw all[0].reason`;
  await run(script(1));
  expect(await run(resumed(script(-1)))).toSucceedWith("Reused 19 calls");
  expect(send.calls).toHaveLength(27);
});

test("after a retry, reads run again, and an effect is reused only if they lead to the same call", async () => {
  for (const later of ["old", "new"]) {
    let isUp = false;
    const send = tool("send", ({ n }) => (n === 0 && !isUp ? Promise.reject(new Error("down")) : "sent"));
    const { run } = await pi({ tools: [send, tool("look", () => (isUp ? later : "old"), READ_ONLY)] });
    const script = `let error;
      for (const n of [0, 1]) await tools.send({ n, text: await tools.look({ n }) }).catch((thrown) => (error = thrown));
      if (error) throw error`;
    await run(script);
    isUp = true;
    expect([!!(await run(resumed(script))).isError, send.calls.length]).toEqual([later === "new", 3]);
  }
});

test.each([`(({ now }) => now())(Date)`, `Math["random"]()`, `(({ randomUUID }) => randomUUID())(crypto)`])(
  "%s does not make a finished call new",
  async (value) => {
    const send = tool("send");
    const { run } = await pi({ tools: [send] });
    await run(`await tools.send({ value: ${value} }); null.x`);
    await run(resumed(`await tools.send({ value: ${value} })`));
    expect(send.calls).toHaveLength(1);
  },
);

test("a clock in the text of a file does not stop a corrected write", async () => {
  const { run } = await pi();
  const write = (name) => `await tools.write({ path: "a.js", content: \`const ${name} = Date.now()\` });`;
  await run(`${write("strat")} null.x`);
  expect(await run(resumed(write("start")))).toSucceedWith("Reused 0 calls");
});

test.each([
  ["The server process exited", 1],
  ["DEADLINE_EXCEEDED", 1],
  ["Transport closed", 1],
  ["504 Gateway Time-out", 1],
  ["Could not find the text in src/timeout.ts", 2],
  ["Unterminated string", 2],
])("a call that failed with '%s' is sent %i times in all", async (text, times) => {
  const send = tool("send", () => Promise.reject(new Error(text)));
  const { run } = await pi({ tools: [send] });
  await run(SEND);
  await run(resumed(SEND));
  expect(send.calls).toHaveLength(times);
});

const READ = `await tools.read({ path: "b" })`;
const WRITE = `await tools.write({ path: "b", content: old })`;

test.each([
  ["a long command", READ, `await tools.bash({ command: "cat > b <<'E'\\n" + old.repeat(999) + "\\nE" })`],
  [
    "a redirection after a glob",
    `(await tools.bash({ command: "cat ?" })).output`,
    `await tools.bash({ command: "echo '" + old + "' >b" })`,
  ],
  ["reads in parts", `await tools.read({ path: "b", limit: 1 }) + await tools.read({ path: "b", offset: 2 })`, WRITE],
  ["a new look at a part", READ, `await tools.read({ path: "b", limit: 1 }); ${WRITE}`],
  ["another name", `await tools.read({ path: "link" })`, WRITE],
])("newer work is spared, and only that, with %s", async (_, look, write) => {
  for (const isChanged of [true, false]) {
    const { run, cwd } = await pi({ files: { b: "old\nend" } });
    symlinkSync("b", join(cwd, "link"));
    const start = `const old = ${look}; await tools.write({ path: "made", content: "" });`;
    await run(`${start} null.x`);
    if (isChanged) writeFileSync(join(cwd, "b"), "new\nend");
    const { isError } = await run(resumed(start + write));
    expect([!!isError, readFileSync(join(cwd, "b"), "utf8").slice(0, 3)]).toEqual([
      isChanged,
      isChanged ? "new" : "old",
    ]);
  }
});
