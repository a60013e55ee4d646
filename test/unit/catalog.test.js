import { expect, test } from "vitest";
import { range } from "../../fixtures/tools.js";
import { mcpResultSchema } from "../../src/api/tool.ts";
import { Catalog } from "../../src/catalog/catalog.ts";
import { briefMember, declare, resultType } from "../../src/catalog/declarations.ts";
import { nameRepeatedTypes } from "../../src/catalog/repeated-types.ts";

const object = (properties) => ({ type: "object", properties });

test("sessions with the same tools share one catalog, and those with other tools do not", () => {
  const tools = [{ name: "a", description: "A.", parameters: object({}), annotations: { readOnlyHint: true } }];
  const copy = (changes) => tools.map((tool) => ({ ...tool, annotations: { ...tool.annotations }, ...changes }));
  const catalog = Catalog.of(tools);
  expect(Catalog.of(copy())).toBe(catalog);
  expect(Catalog.of(copy({ annotations: { readOnlyHint: false } }))).not.toBe(catalog);
  expect(Catalog.of(copy({ description: "B." }))).not.toBe(catalog);
});

test("a large catalog lets the event loop run while it is indexed, and ranks over all its batches", async () => {
  const tools = range(5000, (n) => ({
    name: `get_item${n}`,
    description: n === 4321 ? "Finds a quince." : "Gets it.",
  }));
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  expect((await new Catalog(tools).search("get quince"))[0].name).toBe("get_item4321");
  expect(hasRun).toBe(true);
});

test("a repeated type is named once, and braces in comments and strings are left alone", () => {
  const person = object({
    firstName: { type: "string", description: "Such as { or }" },
    role: { enum: ["{", "admin"] },
  });
  const members = ["a", "b"].map((name) => briefMember({ name, parameters: object({ promise: person, [name]: {} }) }));
  expect(nameRepeatedTypes(declare(members))).toBe(`declare const tools: {
a(args: { promise?: PromiseType; a?: unknown }): Promise<string>;
b(args: { promise?: PromiseType; b?: unknown }): Promise<string>;
};
type PromiseType = { firstName?: string /* Such as { or } */; role?: "{" | "admin" };`);
});

test("a long note ends at the end of a word", () => {
  const description = "alphabet ".repeat(40);
  const member = briefMember({ name: "a", description, parameters: object({ a: { description } }) });
  expect(member.match(/\w+…/g)).toEqual(["alphabet…", "alphabet…"]);
});

test("a declaration keeps the limits of a list's items", () => {
  const ids = { type: "array", maxItems: 3, items: { type: "integer", minimum: 1, description: "An id." } };
  expect(briefMember({ name: "a", parameters: object({ ids }) })).toContain(
    "number[] /* An id. (maxItems 3, each item: integer, minimum 1) */",
  );
});

test("a boxed result is declared as what is in the box", () => {
  const boxed = { ...object({ result: { type: "array", items: { type: "string" } } }), "x-fastmcp-wrap-result": true };
  expect(resultType({ name: "a", outputSchema: mcpResultSchema(boxed) })).toBe("McpResult<string[]>");
});
