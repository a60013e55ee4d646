// Editing a client's file in place.
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { Draft } from "../../src/cli/setup/draft.ts";
import { runs } from "../support/runs.js";

const nowhere = scratch();
const NAMES = ["a", "b c", "d.é", "10"];
const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " /* note, } */ ", ' // note, "\n');

const jsonc = fc
  .tuple(fc.shuffledSubarray(NAMES), fc.array(gap, { minLength: 60, maxLength: 60 }), fc.boolean())
  .map(([names, allGaps, hasTrailingComma]) => {
    const gaps = allGaps.values();
    const members = names.map((name) => `~"${name}"~:~{~"args":~[1,~"}"]~}~`).join(",");
    const text = `~{~"list":~{${members}${names.length && hasTrailingComma ? "," : ""}~},~"z": 1.0~}~`;
    return { file: "c.json", names, text: text.replaceAll("~", () => gaps.next().value) };
  });

const STYLES = [
  (names) =>
    names.map((name) => `[list."${name}"] # note\nargs = [\n 1, # note\n]\n\n[list."${name}".env]\nK = '''\n[x]'''`),
  (names) => ["[list]", ...names.map((name) => `"${name}" = { args = [1] }`)],
  (names) => names.flatMap((name) => [`list."${name}".args = [1]`, `list."${name}".cwd = "x"`]),
  (names) => [`list = { ${names.map((name) => `"${name}" = { args = [1] }`).join(", ")} }`],
];
const toml = fc
  .tuple(
    fc.shuffledSubarray(NAMES),
    fc.constantFrom(...STYLES),
    fc.constantFrom("\n", "\r\n", "\n\n# note\n"),
    fc.boolean(),
  )
  .map(([names, style, between, endsThere]) => ({
    file: "c.toml",
    names,
    text: ["z = 1.0", ...style(names), ...(endsThere ? [] : ["[other]\nbig = 9007199254740993\n"])].join(between),
  }));

test("entries that move between two files keep their values, and no comment is lost", () => {
  fc.assert(
    fc.property(fc.oneof(jsonc, toml), fc.nat(4), ({ file, names, text }, count) => {
      const [from, to] = [new Draft(join(nowhere, file), text), new Draft(join(nowhere, file))];
      const before = structuredClone(from.root);
      const moving = names.slice(0, count);
      for (const name of moving) to.put(["list", name], from.take(["list", name]));
      from.put(["list", "new"], { value: { args: ['"\\\n\x7f'], env: { K: "v" } } });
      const notes = (...texts) => texts.join("").split("note").length;
      // What stands between a key and its value has no place of its own.
      const lost = moving.filter((name) => new RegExp(`"${name}"(\\s*:)?\\s*/`).test(text)).length;
      expect(notes(text) - notes(from.bytes(), to.bytes())).toBeLessThanOrEqual(2 * lost);
      expect(String(from.bytes())).toMatch(/1\.0/);

      from.take(["list", "new"]);
      for (const name of moving) from.put(["list", name], to.take(["list", name]));
      expect({ list: {}, ...new Draft(join(nowhere, file), String(from.bytes())).root }).toEqual({
        list: {},
        ...before,
      });
    }),
    runs(300),
  );
});

test("a file with a key twice is not edited", () => {
  const draft = new Draft(join(nowhere, "c.json"), '{ "list": { "a": { "x": 1 }, "a": { "x": 2 } } }');
  draft.take(["list", "a"]);
  expect(() => draft.bytes()).toThrow("twice");
});
