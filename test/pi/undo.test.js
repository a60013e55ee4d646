import fs from "node:fs";
import { dirname, join } from "node:path";
import { createWriteToolDefinition, SessionManager } from "@earendil-works/pi-coding-agent";
import { diffLines } from "diff";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { hang, range, tool } from "../../fixtures/tools.js";
import { diffOf } from "../../src/pi/undo/diff.ts";
import { pi, withOptions } from "../support/hosts.js";

/** Runs the command, and gives what the model is told. */
async function undo({ session }) {
  const known = session.messages.length;
  await session.prompt("/codemode undo");
  return session.messages.slice(known).map(({ content }) => content)[0];
}

const read = ({ cwd }, path) => fs.readFileSync(join(cwd, path), "utf8");
const write = (path, content) => `await tools.write(${JSON.stringify({ path, content })});`;

/** Every entry under a folder, with its mode and its bytes or its target. */
function tree(root, under = "") {
  const entries = fs.readdirSync(join(root, under)).flatMap((name) => {
    const [path, full] = [join(under, name), join(root, under, name)];
    const about = fs.lstatSync(full);
    if (about.isDirectory()) return [[path, "folder"], ...Object.entries(tree(root, path))];
    return [[path, about.isFile() ? `${about.mode} ${fs.readFileSync(full, "hex")}` : `-> ${fs.readlinkSync(full)}`]];
  });
  return Object.fromEntries(entries);
}

function useStateFolder(folder) {
  vi.stubEnv("XDG_STATE_HOME", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  return folder;
}

test("undo restores every byte, or names the file and leaves it alone", async () => {
  const FILES = ["a", "b c", "in/é", "new/deep/d", "new/e"];
  const LINKS = { link: "a", dangling: "new/e", door: "in" };
  const TARGETS = { link: "a", dangling: "new/e", "door/é": "in/é" };
  const text = fc.array(fc.constantFrom("x", "é", "\n", "\r\n", "\r", "\uFEFF", "😀")).map((parts) => parts.join(""));
  const bytes = fc.tuple(text, fc.constantFrom("utf8", "utf8", "latin1", "utf16le"));
  const file = fc.option(fc.record({ bytes, mode: fc.constantFrom(0o644, 0o600, 0o755) }));
  const step = fc.record({
    kind: fc.constantFrom("write", "write", "write", "edit", "edit", "meddle"),
    path: fc.constantFrom(...FILES, ...Object.keys(TARGETS)),
    content: text,
  });
  let meddled;
  const meddle = ({ path, content }) => {
    const real = join(TARGETS[path] ?? path);
    fs.mkdirSync(dirname(join(session.cwd, real)), { recursive: true });
    fs.writeFileSync(join(session.cwd, real), `theirs ${meddled.push(real)} ${content}`);
    return "ok";
  };
  const session = await pi({ tools: [tool("meddle", meddle)] });
  const { cwd } = session;
  const plan = fc.record({
    files: fc.tuple(file, file, file),
    batches: fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { maxLength: 5 }),
    fails: fc.boolean(),
    later: fc.array(step, { maxLength: 1 }),
  });
  await fc.assert(
    fc.asyncProperty(plan, async ({ files, batches, fails, later }) => {
      for (const name of fs.readdirSync(cwd)) fs.rmSync(join(cwd, name), { recursive: true });
      fs.mkdirSync(join(cwd, "in"));
      for (const [link, target] of Object.entries(LINKS)) fs.symlinkSync(target, join(cwd, link));
      for (const [index, { bytes, mode } = {}] of files.map((each) => each ?? undefined).entries())
        if (bytes) fs.writeFileSync(join(cwd, FILES[index]), Buffer.from(`x${bytes[0]}`, bytes[1]), { mode });
      meddled = [];
      const before = tree(cwd);
      await session.run(`${write("first", "")}
        for (const batch of ${JSON.stringify(batches)}) {
          for (const { kind, path, content } of batch) if (kind === "meddle") await tools.meddle({ path, content });
          await Promise.allSettled(batch.map(({ kind, path, content }) => kind === "write" ? tools.write({ path, content })
            : kind === "edit" && tools.edit({ path, edits: [{ oldText: "x", newText: content }] })));
        }
        ${fails ? "null.x" : ""}`);
      later.forEach(meddle);
      const left = tree(cwd);
      const told = await undo(session);
      const after = tree(cwd);
      if (meddled.length === 0) expect(after).toEqual(before);
      const named = told.match(/^Left alone.*/gm)?.flatMap((line) => line.split(": ")[1].split(", ")) ?? [];
      const isTheirs = (state) => state?.includes(Buffer.from("theirs").toString("hex"));
      for (const path of FILES) {
        if (named.includes(path)) expect([after[path], meddled]).toEqual([left[path], expect.arrayContaining([path])]);
        else if (meddled.includes(path)) expect(isTheirs(after[path])).toBe(true);
        else expect(after[path]).toBe(before[path]);
      }
    }),
    { numRuns: 80 },
  );
}, 60_000);

test("again undoes the script before, past those that changed nothing, and tells the model each time", async () => {
  const session = await pi({ files: { a: "0", b: "0" } });
  await session.run(write("a", "1") + write("b", "1") + write("c", "1"));
  await session.run(write("a", "2"));
  await session.run(`${write("a", "2")} await tools.edit({ path: "a", edits: [{ oldText: "no", newText: "" }] })`);
  await undo(session);
  expect(read(session, "a")).toBe("1");
  fs.writeFileSync(join(session.cwd, "b"), "mine");
  expect(await undo(session)).toMatchInlineSnapshot(`
    "/codemode undo took back 2 of the 3 files that a script changed.
    Restored: a
    Removed: c
    Left alone, changed since: b
    Commands and MCP calls are not undone."
  `);
  expect([await undo(session), read(session, "a"), read(session, "b")]).toEqual([undefined, "0", "mine"]);
});

test("it waits for no running script, and works after an abort and a restart", async () => {
  const cwd = scratch({ a: "old" });
  const sessionManager = SessionManager.create(cwd, scratch());
  const first = await pi({ cwd, sessionManager, tools: [hang()] });
  const ended = first.run(`${write("a", "new")} await tools.hang({})`);
  await vi.waitUntil(() => read(first, "a") === "new", 20_000);
  await first.session.prompt("/codemode undo");
  expect(read(first, "a")).toBe("new");
  await first.abort();
  await ended;
  await undo(await pi({ cwd, sessionManager: SessionManager.open(sessionManager.getSessionFile()) }));
  expect(read(first, "a")).toBe("old");
});

test("calls on one file that start together keep their order", async () => {
  const session = await pi({ files: { a: "old" } });
  const edit = `tools.edit({ path: "a", edits: [{ oldText: "old", newText: "edited" }] })`;
  expect(
    await session.run(`await Promise.all([${edit}, tools.write({ path: "a", content: "last" })])`),
  ).toSucceedWith();
  expect(read(session, "a")).toBe("last");
});

test("it follows the branch", async () => {
  const session = await pi({ files: { a: "0", b: "0" } });
  await session.run(write("a", "1"));
  const fork = session.session.sessionManager.getLeafId();
  await session.run(write("b", "1"));
  await session.session.navigateTree(fork);
  await undo(session);
  expect([read(session, "a"), read(session, "b")]).toEqual(["0", "1"]);
});

test("a script cannot resume past writes that were undone", async () => {
  const session = await pi({ files: { a: "0" } });
  await session.run(`${write("a", "1")} null.x`);
  await undo(session);
  expect(await session.run(withOptions({ resume: true }, write("a", "1")))).toFailWith("Cannot resume");
});

test("a write's old text reaches the view, and neither the script nor the model", async () => {
  const session = await pi({ files: { a: "same\nsecret\n" } });
  const result = await session.run(`return await tools.write({ path: "a", content: "same\\nnew\\n" })`);
  expect(result.details.calls[0]).toMatchObject({
    diff: " 1 same\n-2 secret\n+2 new",
    lines: { added: 1, removed: 1 },
  });
  fs.writeFileSync(join(session.cwd, "a"), "mine");
  expect(result.text + (await undo(session))).not.toMatch(/secret|codemode\/undo/);
});

test("a script that only reads leaves nothing", async () => {
  const state = useStateFolder(scratch());
  const session = await pi({ files: { a: "0" } });
  await session.run(`await tools.read({ path: "a" })`);
  expect([fs.existsSync(join(state, "codemode/undo")), await undo(session)]).toEqual([false, undefined]);
});

test("past the limit, the result names the files that cannot be undone, and the others can be", async () => {
  const large = Object.fromEntries(range(15, (index) => [`f${index}`, "x".repeat(60_000)]));
  const session = await pi({ files: { ...large, small: "0" }, settings: { limits: { undoBytes: 50_000 } } });
  const paths = Object.keys(large);
  const result = await session.run([...paths, "small"].map((path) => write(path, "1")).join(""));
  expect(result).toSucceedWith(`${paths.join(", ")} cannot be undone`, "undoBytes");
  expect(await undo(session)).toMatch(/Restored: small\nLeft alone, over the limit.*f14/);
});

test("a file of several megabytes comes back", async () => {
  const text = "line\n".repeat(600_000);
  const session = await pi({ files: { a: text } });
  await session.run(write("a", ""));
  await undo(session);
  expect(read(session, "a") === text).toBe(true);
});

test("where no copy can be saved, the write goes ahead, the result says so, and no earlier script is undone instead", async () => {
  const session = await pi({ files: { a: "0", b: "0" } });
  await session.run(write("a", "1"));
  useStateFolder(join(scratch({ file: "" }), "file"));
  expect(await session.run(write("b", "1"))).toSucceedWith("b cannot be undone: no copy could be saved");
  vi.unstubAllEnvs();
  expect([await undo(session), read(session, "a")]).toEqual([expect.stringContaining("changed nothing"), "1"]);
});

test("an extension's write is undone where it works on this disk, and is not copied where it works on another", async () => {
  const state = useStateFolder(scratch());
  const writer = (operations) => ({ files: { a: "local" }, tools: [createWriteToolDefinition("", { operations })] });
  const remote = await pi(writer({ writeFile: async () => {}, mkdir: async () => {} }));
  expect(await remote.run(write("a", "1"))).toSucceedWith("a cannot be undone");
  expect(Object.values(tree(state)).join()).not.toContain(Buffer.from("local").toString("hex"));
  const wrapped = await pi(writer());
  await wrapped.run(write("a", "1"));
  await undo(wrapped);
  expect(read(wrapped, "a")).toBe("local");
});

test("what the person saved while a write was being refused is not taken for the script's", async () => {
  const refuse = ({ toolName }, { cwd }) => {
    if (toolName !== "write") return;
    fs.writeFileSync(join(cwd, "a"), "mine");
    return { block: true };
  };
  const session = await pi({ files: { a: "0" }, extend: (api) => api.on("tool_call", refuse) });
  await session.run(write("a", "1"));
  expect([await undo(session), read(session, "a")]).toEqual([undefined, "mine"]);
});

test("a write's diff is a shortest one, and its rows are lines of the two texts", () => {
  const lines = fc.array(fc.constantFrom(..."abcdefgh"), { maxLength: 40, size: "max" });
  const textOf = (each) => each.map((line) => `${line}\n`).join("");
  fc.assert(
    fc.property(lines, fc.nat(40), fc.nat(5), lines, (old, at, cut, inserted) => {
      const now = [...inserted.slice(20, 21), ...old.toSpliced(at, cut, ...inserted.slice(0, 6))];
      const { diff, lines } = diffOf(Buffer.from(textOf(old)), Buffer.from(textOf(now)));
      const total = (side) =>
        diffLines(textOf(old), textOf(now)).reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
      expect(lines).toEqual({ added: total("added"), removed: total("removed") });
      const rows = Array.from(diff.matchAll(/^([ +-]) *(\d+) (.)$/gm));
      for (const [, sign, number, text] of rows) expect((sign === "+" ? now : old)[number - 1]).toBe(text);
      expect(rows.filter(([, sign]) => sign !== " ").length).toBe(lines.added + lines.removed);
    }),
  );
});
