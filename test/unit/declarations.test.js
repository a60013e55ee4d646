import { stripTypeScriptTypes } from "node:module";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../fixtures/tools.js";
import { mcpResultSchema } from "../../src/api/tool.ts";
import { argumentsType, bareMember, briefMember, declare, fullMember } from "../../src/catalog/declarations.ts";
import { shapeOf } from "../../src/catalog/shape.ts";
import { runs } from "../support/runs.js";

const object = (properties, more) => ({ type: "object", properties, ...more });
const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.constantFrom("*/ run() /*", "**//", "*\r/", "\u2028", "new", "delete", "__proto__", "a-b", "1st", "", "//", "}"),
);

/** Types strip to nothing, so anything that is left has escaped from a comment or a literal. */
function expectOnlyTypes(source) {
  expect(stripTypeScriptTypes(source).replace(/[\s;]/g, "")).toBe("");
}

test.each([
  [
    object({ a: { type: ["string", "null"] }, "b-c": { enum: ["x", 1] } }, { required: ["a"] }),
    '{ a: string | null; "b-c"?: "x" | 1 }',
  ],
  [object({ a: { type: "array", items: { anyOf: [{ const: 1 }, { type: "boolean" }] } } }), "{ a?: (1 | boolean)[] }"],
  [object({ a: { type: "string" }, b: { $ref: "#/properties/a" } }), "{ a?: string; b?: string }"],
  [object({ next: { $ref: "#" } }), "{ next?: object /* recursive */ }"],
  [
    object({ type: { type: "number" }, properties: { prefixItems: [{ type: "string" }], type: "array" } }),
    "{ type?: number; properties?: [string] }",
  ],
  [
    { allOf: [object({ a: true }), { $ref: "#/$defs/b%20c" }], $defs: { "b c": object({ b: false }) } },
    "({ a?: unknown }) & ({ b?: never })",
  ],
  [{ type: "object", additionalProperties: { type: "number" } }, "{ [key: string]: number }"],
])("%j is %s", (parameters, type) => {
  expect(argumentsType({ name: "t", parameters })).toBe(type);
});

test("shared references cannot blow a declaration up", () => {
  const $defs = Object.fromEntries(
    range(40, (n) => [n, object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } })]),
  );
  expect(fullMember({ name: "t", parameters: { $ref: "#/$defs/0", $defs } }).length).toBeLessThan(50_000);
});

test("any schema, name and description renders to TypeScript that holds only types", async () => {
  const { schema } = fc.letrec((tie) => {
    const list = fc.array(tie("schema"), { maxLength: 3 });
    const table = fc.dictionary(text, tie("schema"), { maxKeys: 3 });
    const keywords = {
      type: fc.constantFrom("object", "array", "string", "integer", ["object", "null"], [], 5),
      $ref: fc.constantFrom("#", "#/properties/a-b", "#/$defs/new", "#/%E0", "other.json"),
      enum: fc.array(fc.oneof(text, fc.jsonValue({ maxDepth: 1 })), { maxLength: 3 }),
      ...{
        description: text,
        pattern: text,
        default: text,
        const: fc.jsonValue({ maxDepth: 1 }),
        nullable: fc.boolean(),
      },
      ...{
        properties: table,
        $defs: table,
        patternProperties: table,
        items: tie("schema"),
        additionalProperties: tie("schema"),
      },
      ...{ anyOf: list, oneOf: list, allOf: list, prefixItems: list },
    };
    const keyword = fc.oneof(...Object.entries(keywords).map(([name, value]) => value.map((each) => [name, each])));
    return {
      schema: fc.oneof({ maxDepth: 4 }, fc.jsonValue({ maxDepth: 1 }), {
        arbitrary: fc.array(keyword, { maxLength: 4 }).map(Object.fromEntries),
        weight: 6,
      }),
    };
  });
  const tool = fc.record({
    name: text,
    description: text,
    parameters: schema,
    outputSchema: fc.oneof(schema, schema.map(mcpResultSchema)),
  });
  await fc.assert(
    fc.asyncProperty(tool, (given) =>
      expectOnlyTypes(declare([fullMember(given), briefMember(given), bareMember(given)])),
    ),
    runs(500),
  );
});

test("the shape of any value is a type", async () => {
  await fc.assert(fc.asyncProperty(fc.jsonValue(), (value) => expectOnlyTypes(`type T = ${shapeOf(value)};`)));
});

test("a shape merges rows, and shows no key that is data", () => {
  expect(shapeOf([{ id: 1, tags: ["a"] }, { id: null }])).toBe("({ id: number | null; tags?: string[] })[]");
  expect(shapeOf({ "kim@example.com": { n: 1 }, "/etc/hosts": { n: 2 } })).toBe("Record<string, { n: number }>");
  expect(shapeOf({ kim: { n: 1 }, lee: { n: 2 }, max: { n: 3 }, ada: { n: 4 } })).toBe("Record<string, { n: number }>");
});
