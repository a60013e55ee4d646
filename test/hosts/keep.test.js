import { readFileSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { core, inBothHosts, outputOf, pi, withOptions } from "../support/hosts.js";

inBothHosts("a kept value", (open) => {
  test("outlasts a failure, at any size, until it is deleted", async () => {
    const { run, storeEntries } = await open();
    await run(`keep("rows", Array.from({ length: 200000 }, (_, id) => ({ id }))); null.x`);
    expect(outputOf(await run(`const last = load("rows").at(-1).id; keep("rows", undefined); return last`))).toBe(
      "199999",
    );
    expect(outputOf(await run(`return typeof load("rows")`))).toBe("undefined");
    expect(storeEntries()).toEqual([]);
  });

  test("is refused past the limit, while one that replaces another fits", async () => {
    const { run } = await open({ settings: { limits: { keptBytes: 1000 } } });
    for (const letter of "abc") expect(await run(`keep("a", "${letter}".repeat(600))`)).toSucceedWith();
    expect(await run(`keep("b", "b".repeat(600))`)).toFailWith("RangeError", "codemode.limits.keptBytes");
    expect(await run(`return load("a")`)).toSucceedWith("ccc");
  });

  test("holds output that was cut, under the key that its notice names", async () => {
    const { run } = await open();
    const { text, details } = await run(withOptions({ max_output_tokens: 900_000 }, `return "word ".repeat(100000)`));
    const [loading] = /load\("[^"]+"\)/.exec(text);
    expect(text).toContain("codemode.limits.maxShownTokens");
    expect(text.length).toBeLessThan(201_000);
    expect(details.fullOutputPath).toContain(process.env.XDG_STATE_HOME);
    expect(readFileSync(details.fullOutputPath, "utf8")).toHaveLength(500_000);
    expect(outputOf(await run(`return ${loading}.length`))).toBe("500000");
  });
});

test("a kept value belongs to its branch, and outlives the process", async () => {
  const cwd = scratch();
  const sessionManager = SessionManager.create(cwd, scratch());
  const { run, session } = await pi({ cwd, sessionManager });
  await run(`keep("v", "one")`);
  const mark = sessionManager.getLeafId();
  await run(`keep("v", "two"); keep("later", 1)`);
  const reopened = await pi({ cwd, sessionManager: SessionManager.open(sessionManager.getSessionFile()) });
  expect(outputOf(await reopened.run(`return load("v")`))).toBe("two");
  await session.navigateTree(mark);
  expect(outputOf(await run(`return [load("v"), typeof load("later")].join()`))).toBe("one,undefined");
});

test("a script that exits with a code other than 0 has failed", async () => {
  const { run } = await pi();
  expect(await run("exit(3)")).toFailWith("exited with code 3");
  expect(await run("exit(0)")).toSucceedWith();
});

test("a fork from a call's entry lacks what the next call kept", async () => {
  const { run, log } = await core();
  const { entryId } = await run(`keep("n", 1)`);
  await run(`keep("n", 2)`);
  log.fork(entryId);
  expect(await run(`return "n" + load("n")`)).toSucceedWith("n1");
});
