// Real results, drawn by Pi's own component.
import { stripVTControlCharacters } from "node:util";
import { CustomMessageComponent, initTheme, ToolExecutionComponent } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { echo, hang, range, tool } from "../../fixtures/tools.js";
import { pi } from "../support/hosts.js";

beforeEach(() => initTheme("dark"));

function viewOf({ session, cwd }, code, result, { expanded = false, isPartial = false } = {}) {
  const definition = session.getToolDefinition("codemode");
  const view = new ToolExecutionComponent("codemode", "id", { code }, {}, definition, { requestRender() {} }, cwd);
  // As the session file gives it back.
  if (result) view.updateResult(JSON.parse(JSON.stringify(result)), isPartial);
  view.setExpanded(expanded);
  return view;
}

const draw = (session, code, result, { width = 70, ...options } = {}) =>
  viewOf(session, code, result, options).render(width);

/** What a person reads, with every duration made the same. */
const screen = (lines) =>
  lines
    .map((line) => stripVTControlCharacters(line).slice(1).trimEnd())
    .join("\n")
    .replace(/<?\b[\d.]+m?s\b/g, "1ms")
    .trim();

const EDITING = `const path = "a.txt";
await tools.edit({ path, edits: [{ oldText: "one", newText: "1" }] });
await tools.write({ path: "b.txt", content: "hello" });
return (await tools.bash({ command: "cat a.txt; exit 3" })).output;`;
const files = { "a.txt": "one\ntwo\n" };

test("a success shows the script, a row for each call, the output and the totals", async () => {
  const session = await pi({ files });
  expect(screen(draw(session, EDITING, await session.run(EDITING)))).toMatchInlineSnapshot(`
    "codemode
     1 const path = "a.txt";
     2 await tools.edit({ path, edits: [{ oldText: "one", newText: "1" …
     3 await tools.write({ path: "b.txt", content: "hello" });
     4 return (await tools.bash({ command: "cat a.txt; exit 3" })).outp…

    ✓ edit a.txt +1 -1 1ms
    ✓ write b.txt +1 -0 1ms
    ✗ bash cat a.txt; exit 3 exit 3 1ms

    Changed a.txt, b.txt · /codemode undo

    1
    two

    3 calls · 1ms · 34 tokens from tools, 14 to the model"
  `);
});

test("expanded, it shows the diffs of an edit and a write, and the exit code of a command", async () => {
  const session = await pi({ files });
  expect(
    screen(draw(session, EDITING, await session.run(EDITING), { expanded: true, width: 40 })),
  ).toMatchInlineSnapshot(`
    "codemode
     1 const path = "a.txt";
     2 await tools.edit({ path, edits: [{
       oldText: "one", newText: "1" }] });
     3 await tools.write({ path: "b.txt",
       content: "hello" });
     4 return (await tools.bash({ command:
       "cat a.txt; exit 3" })).output;

    ✓ edit a.txt +1 -1 1ms
      -1 one
      +1 1
       2 two
    ✓ write b.txt +1 -0 1ms
      +1 hello
    ✗ bash cat a.txt; exit 3 exit 3 1ms
      1
      two


      Command exited with code 3

    Changed a.txt, b.txt · /codemode undo

    1
    two

    3 calls · 1ms · 34 tokens from tools,
    14 to the model"
  `);
});

test("a failure marks its line and lists the effects that stand", async () => {
  const session = await pi({ tools: [tool("create")] });
  const code = 'await tools.create({ title: "A" });\nnull.x;\ntext("never");';
  expect(screen(draw(session, code, await session.run(code)))).toMatchInlineSnapshot(`
    "codemode
     1 await tools.create({ title: "A" });
    ✗2 null.x;
     3 text("never");

    ✓ create A 1ms

    TypeError: cannot read property 'x' of null
      at line 2: null.x;
    Calls with effects, which are not undone:
    - create {"title":"A"}: done

    1 call · 1ms · 1 token from tools, 75 to the model"
  `);
});

test("a thousand calls fold into counts, with the running and the failed in view, until an abort", async () => {
  const picky = tool("picky", ({ id }) => (id === 777 ? Promise.reject(new Error("No such id")) : "ok"));
  const session = await pi({ tools: [picky, hang()] });
  const code =
    "await Promise.allSettled([...Array(1000).keys()].map((id) => tools.picky({ id })));\nawait tools.hang({});";
  const live = Promise.withResolvers();
  session.session.subscribe(({ partialResult }) => {
    if (partialResult?.details?.tallies?.length === 2) live.resolve(partialResult);
  });
  const ended = session.run(code);
  expect(screen(draw(session, code, await live.promise, { isPartial: true }))).toMatchInlineSnapshot(`
    "codemode
     1 await Promise.allSettled([...Array(1000).keys()].map((id) => too…
     2 await tools.hang({});

    ✗ picky ×1,000 1 failed
      ✗ picky 777 1ms
        No such id
    ● hang

    1,001 calls · running for 1ms · 500 tokens from tools"
  `);
  await session.abort();
  expect(screen(draw(session, code, await ended, { expanded: true }))).toMatch(
    /⊘ hang.*was aborted.*may have taken effect/s,
  );
});

test("a refactor that fails half-way lists the files that it changed, and how to get them back", async () => {
  const session = await pi({ files: Object.fromEntries(range(40, (n) => [`src/m${n}.js`, `// ${n}\nold();\n`])) });
  const code = `for (let n = 0; n < 40; n++) {
  const path = n === 20 ? "gone.js" : \`src/m\${n}.js\`;
  const source = await tools.read({ path }).catch(() => null);
  await tools.write({ path, content: source.replace("old", "young") });
}`;
  const result = await session.run(code);
  expect(/^Changed.*?\n\n/ms.exec(screen(draw(session, code, result)))[0].trim()).toMatchInlineSnapshot(`
    "Changed 20 files +20 -20 · /codemode undo
      src/m0.js +1 -1
      src/m1.js +1 -1
      src/m2.js +1 -1
      src/m3.js +1 -1
      src/m4.js +1 -1
    ... (15 more files,  to expand)"
  `);
  const expanded = screen(draw(session, code, result, { expanded: true }));
  expect(expanded).toContain("✓ write src/m19.js +1 -1 1ms\n   1 // 19\n  -2 old();\n  +2 young();");
  expect(expanded).toContain("\n  src/m19.js +1 -1\n");
});

test("while a build runs, it shows its tail, the script's output so far and a clock that ticks", async () => {
  const session = await pi();
  const code = `text("building");\nawait tools.bash({ command: "seq 9; printf '1%%\\\\r2%%'; sleep 600" });`;
  const live = Promise.withResolvers();
  session.session.subscribe(({ partialResult }) => {
    if (partialResult?.details?.calls?.[0]?.tail?.includes("2%")) live.resolve(partialResult);
  });
  session.run(code);
  const partial = await live.promise;
  const now = vi.spyOn(Date, "now").mockReturnValue(partial.details.progress.startedAt + 61_000);
  onTestFinished(() => now.mockRestore());
  const view = viewOf(session, code, partial, { isPartial: true });
  expect(screen(view.render(70))).toMatchInlineSnapshot(`
    "codemode
     1 text("building");
     2 await tools.bash({ command: "seq 9; printf '1%%\\\\r2%%'; sleep 60…

    ● bash seq 9; printf '1%%\\r2%%'; sleep 600
      6
      7
      8
      9
      2%

    building

    1 call · running for 1m 1ms · 0 tokens from tools"
  `);
  now.mockReturnValue(Date.now() + 1000);
  expect(view.render(70).join()).toContain("running for 1m 2s");
});

test("an undo names files as they are spelt", async () => {
  const { session, run } = await pi({ files: { "__init__.py": "" } });
  await run(`await tools.write({ path: "__init__.py", content: "1" })`);
  await session.prompt("/codemode undo");
  const message = session.messages.at(-1);
  const view = new CustomMessageComponent(message, session.extensionRunner.getMessageRenderer(message.customType));
  expect(screen(view.render(70))).toContain("\nRestored: __init__.py\n");
});

test("a call that waits out a rate limit says for how long", async () => {
  const row = { name: "mcp__github__search", args: "{}", status: "running", retryAt: Date.now() + 3_600_000 };
  const lines = draw(await pi(), "1", { content: [], details: { calls: [row] } }, { isPartial: true });
  expect(screen(lines)).toMatch(/● github\/search rate limit, again in (60|59)m/);
});

test("a script that is streaming in shows its end", async () => {
  const code = range(12, (line) => `text(${line + 1});`).join("\n");
  expect(screen(draw(await pi(), code))).toMatchInlineSnapshot(`
    "codemode
    ... (4 earlier lines,  to expand)
      5 text(5);
      6 text(6);
      7 text(7);
      8 text(8);
      9 text(9);
     10 text(10);
     11 text(11);
     12 text(12);"
  `);
});

test("a result that Pi's built-in recorded is drawn too", async () => {
  const code = "return (await tools.echo({ id: 7 })).id";
  const recorded = await (await pi({ codemode: "builtin", tools: [echo()] })).run(code);
  expect(screen(draw(await pi(), code, recorded))).toMatchInlineSnapshot(`
    "codemode
     1 return (await tools.echo({ id: 7 })).id

    ✓ echo 7 1ms

    7

    1 call · 1ms"
  `);
});

describe.each(["light", "dark"])("in the %s theme", (theme) => {
  test.each([40, 200])("escape sequences and wide characters stay text, within %i columns", async (width) => {
    initTheme(theme);
    const rude = `\x1b[2J\x1b]0;title\x07\r\t${"日本語👩‍👩‍👧".repeat(40)}`;
    const session = await pi({ tools: [tool("say", () => rude), tool("fail", () => Promise.reject(new Error(rude)))] });
    const code = `// ${rude.replace("\r", "")}\nconst path = await tools.say({});\ntext(path);\nawait tools.fail({ path });`;
    const result = await session.run(code);
    for (const expanded of [false, true]) {
      const lines = draw(session, code, result, { width, expanded });
      expect(screen(lines)).toContain("日本語");
      for (const line of lines) {
        expect(visibleWidth(line)).toBeLessThanOrEqual(width);
        // Colours are the only sequences that the view writes.
        expect(
          line
            .split("\x1b")
            .map((part) => part.replace(/^\[[\d;]*m/, ""))
            .join(""),
        ).not.toMatch(/\p{Cc}/u);
        expect(line).not.toContain("\x1b[2J");
      }
    }
  });
});

test("/codemode reports the totals, the settings and the store", async () => {
  const { session, run } = await pi({ tools: [echo()] });
  await run('store("cursor", await tools.echo({ page: 2 }))');
  await run("null.x");
  let said;
  const context = { sessionManager: session.sessionManager, ui: { notify: (text) => (said = text) } };
  await session.extensionRunner.getCommand("codemode").handler("", context);
  expect(said).toMatchInlineSnapshot(`
    "Scripts: 2 (1 failed), with 1 call
    Tokens: 3 from tools, 49 to the model
    Mode: on, default profile
    Inline budget: 14 of 3,000 tokens
    Store: 1 key, 16 of 1,048,576 characters
      cursor: 10"
  `);
});
