// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are scripts
import * as fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { withoutRawBlocks } from "../src/script/raw-blocks.ts";
import { runs } from "./support/runs.js";
import { sharedSandbox } from "./support/sandbox.js";

let sent;
beforeEach(() => {
  sent = [];
});
const run = sharedSandbox({ tools: [{ name: "send", execute: ({ text }) => void sent.push(text) }] });

describe("a raw block", () => {
  const piece = fc.constantFrom(
    ..."` ``` ${ } \\ \\n ' \" /* */ // $& END END; END) <<'END' <<END 😀 \0 \ud800 \uFEFF \u2028 \r \t \n \n".split(
      " ",
    ),
    ...[" ", "// @options: {}", "export default ", "/*\x01*/"],
  );
  const body = fc
    .array(fc.oneof(piece, fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 12 })
    .map((pieces) => pieces.map((each, index) => (index === pieces.length - 1 ? `${each}\n` : each)).join(""))
    .filter((text) => !text.split("\n").includes("END") && !/END.*[:(,] ?<</s.test(text));
  const marker = fc.constantFrom("<<'END'", '<<"END"', "<<END", "<< 'END'", "<<\\END");
  const use = fc.constantFrom(
    (m, a, b) => `await tools.send({ text: ${m} }); // it's\n${a}END\nawait tools.send({ text: ${m}\n${b}END\n});`,
    (m, a, b) => `for (const text of [${m}, ${m}]) {\n${a}END\n${b}END\nawait tools.send({ text }) }`,
    (m, a, b) =>
      `const f = async (): Promise<string> => ${m}\n${a}END\nconst b: string = \`\${${m}}\`;\n${b}END\nfor (const text of [await f(), b!]) await tools.send({ text });`,
    (m, a, b) =>
      `const n = /['\`]/.test("<<'END'") / 2 <<'1'; function f() { return ${m}\n${a}END\n}\nawait tools.send({ text: f() }); await tools.send({ text: n ? "" : ${m}.slice(0) })\n${b}END`,
  );
  const form = fc.constantFrom(
    (code) => [code, 0],
    (code) => [`\uFEFF// @options: {}\n\`\`\`ts\n${code}\n\`\`\`\n`, 2],
    (code) => [JSON.stringify({ code }), 0],
    (code) => [`export default async function () {\n${code}\n}`, 1],
    (code) => [code.replaceAll("\n", "\r\n"), 0],
  );

  test("carries any text exactly, in every input form, and moves no line", async () => {
    await fc.assert(
      fc.asyncProperty(body, body, marker, use, form, async (a, b, marker, use, form) => {
        sent = [];
        const code = `${use(marker, a, b)}\nnull.x`;
        const [script, linesBefore] = form(code);
        const { error } = await run(script);
        expect(error).toMatchObject({ excerpt: "null.x", line: linesBefore + code.split("\n").length });
        expect(sent).toEqual([a, b]);
      }),
      runs(400),
    );
  });

  test("is not seen in valid JavaScript, even beside one", async () => {
    const operand = fc.constantFrom(
      ..."1 END (END) [1][0] '2' [`3`] END++ o.return o?.of /'/.lastIndex {a:1}.a".split(" "),
      ...["`<<'END'\nEND\n`.length", "\"<<'END'\".length", "/<<'END'/.source.length", "`${1 <<'1'}`", "4 / 2"],
    );
    const shift = fc.constantFrom("<<", " <<", "\n<<", " /* <<'END' */ <<", " // <<'END'\n<<");
    const statement = fc.tuple(operand, shift, operand).map((parts) => `log.push(${parts.join("")});\n`);
    await fc.assert(
      fc.asyncProperty(fc.array(statement, { minLength: 1, maxLength: 4 }), async (statements) => {
        const code = `let END = 1; const log = [], o = { return: 1, of: 2 };\n${statements.join("")}return log`;
        const expected = new Function(code)();
        expect(withoutRawBlocks(code)).toEqual({ text: code, blocks: [] });
        expect((await run(code)).value).toEqual(expected);
        expect((await run(`const a = <<'END';\nEND\n${code}`)).value).toEqual(expected);
      }),
    );
  });

  test.each([
    ["<<'END'\na\nEND", "a\n"],
    ["return String(<<'END'\na\nEND);", "a\n"],
    ["return <<'END'\na\nEND.trim()", "a"],
    ["return <<-END\n\t a\n\tEND", " a\n"],
    ["// saved twice\nreturn <<'*/'\r\na\r\n*/\r\n", "a\n"],
  ])("%j is %j", async (script, value) => {
    expect(await run(script)).toMatchObject({ ok: true, value });
  });

  test.each([
    "text(<<'END')\na\n  END",
    "text(<<'END')",
    "text(<<~END)\na\nEND",
    "const a = 1; text(<<END)\n${a}\nEND",
    "text(<<'END', `a\nb`)\nEND",
  ])("%j is refused", async (rest) => {
    expect(await run(`await tools.send({});\n${rest}`)).toFailWith("raw block", "line 2");
    expect(sent).toEqual([]);
  });

  test.each(["END });", "  END\n});"])("closed by %j does not swallow the next block", async (closing) => {
    const opening = "await tools.send({ text: <<'END'\n";
    expect(await run(`${opening}a\n${closing}\n${opening}b\nEND\n});`)).toFailWith("does not end", "line 3");
    expect(sent).toEqual([]);
  });
});

describe("text that JavaScript would mangle", () => {
  test.each([
    "await tools.send({ text: `Use `-` for lists` })",
    "await tools.send({ text: `Use `+` for lists` })",
    "if (1) text(`Chain with `&&`.`)",
    "await tools.send({ text: `Pass `-v` or `|` to it` })",
    "await tools.send({ text: `Edit `.env` first` })",
    "await tools.send({ text: `a\n```\nb\n```\n` })",
    "await tools.send({ text: `Run `npm test` now` })",
    "await tools.send({ text: `${1} \\d+` })",
    "await tools.send({ text: 'C:\\Users' })",
    "await tools.send({ text: `C:\\users` })",
    "await tools.send({ text: 's/(a)/\\1/' })",
    "await tools.send({ text: `s/(a)/\\1/` })",
    "await tools.send({ text: '\\bword\\b' })",
    "const pattern = 'a\\.b'; await tools['se' + 'nd']({ text: `grep ${pattern.trim()}` })",
    "const lines = []; lines.push('\\s'); await tools.send({ text: lines.join() })",
    "const save = (text) => tools.send({ text }); await save('a' + '\\(')",
    "for (const [text] of Object.values({ a: ['\\w'] })) await tools.send({ text })",
    "const args = {}; args.text = '\\d'; await tools.send(args)",
    "const { send } = tools; await send({ text: '\\d' })",
    "function body() { if (1) { return `\\d` } } await tools.send({ text: body() })",
    "const out = { save: (text) => tools.send({ text }) }; await out.save('\\d')",
    "const name = 'a'; await tools.send({ text: `\\b${name}` })",
    "await tools.send({ text: 'word\\b' })",
    "await tools.send({ text: `Pass `--force` to it` })",
    "await tools.send({ text: `Look in `/tmp/` first` })",
  ])("stops the script before any call: %s", async (rest) => {
    expect(await run(`await tools.send({});\n${rest}`)).toFailWith("<<'END'");
    expect(sent).toEqual([]);
  });

  test.each([
    "`a` + `b`+`c`",
    "`a` === `b` || `c`",
    "`${2}` * 2",
    "`\\$5 \\`x\\` \\\"y\\\" \\'z\\' \\${a} $\\{b\\} \\$\\{c\\} \\\\d \\u00e9 \\x41 \\0 \\b\\f\\v\\t\\r\\n\\\n`",
    "'<\\/script> \\033[0m'",
    "String.raw`\\d+`",
    "'a.b'.split('\\.').join().replace(/\\d/, '')",
    "(text('\\d'), 'a' === '\\a')",
  ])("does not include %s", async (text) => {
    expect(await run(`await tools.send({ text: ${text} })`)).toSucceedWith();
  });
});

test("an @exec line is the options line", async () => {
  expect(await run(`// @exec: {"yield_time_ms": 10, "timeout_ms": 50}\nfor (;;);`)).toFailWith("after 50 ms");
});
