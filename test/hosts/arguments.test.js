import { expect, test } from "vitest";
import { asText, serverTool, tool } from "../../fixtures/tools.js";
import { core, inBothHosts } from "../support/hosts.js";

const object = (properties, required = []) => ({ type: "object", properties, required });
const taking = (parameters, more) => tool("send", undefined, { parameters, ...more });
const ID = "12345678901234567891";
const withIds = object({
  id: { type: "integer" },
  ids: { type: "array", items: { $ref: "#/properties/id" } },
  key: { type: "string" },
});

inBothHosts("arguments", (open) => {
  async function sent(parameters, args) {
    const send = taking(parameters);
    expect(await (await open({ tools: [send] })).run(`await tools.send(${args})`)).toSucceedWith();
    return send.calls[0];
  }

  test("null for an optional parameter leaves it out, at any depth", async () => {
    const row = object({ note: { type: "string" }, owner: { type: ["string", "null"] } });
    const parameters = object({ after: { type: "string" }, rows: { type: "array", items: row } });
    expect(await sent(parameters, "{ after: null, rows: [{ note: null, owner: null }] }")).toEqual({
      rows: [{ owner: null }],
    });
  });

  test("null for a nullable parameter arrives as null", async () => {
    const parameters = object({ a: { type: "string", nullable: true }, b: { enum: ["x"], nullable: true } }, ["a"]);
    expect(await sent(parameters, "{ a: null, b: null }")).toEqual({ a: null, b: null });
  });

  test("a required parameter that has a default may be left out", async () => {
    const parameters = object({ type: { enum: ["png", "jpeg"], default: "png" }, url: { type: "string" } }, ["type"]);
    expect(await sent(parameters, `{ url: "a" }`)).toEqual({ url: "a", type: "png" });
  });

  test("digits and BigInts become what the parameter takes", async () => {
    expect(await sent(withIds, `{ id: "42", ids: [7n, "1767225600000000000"], key: ${ID}n }`)).toEqual({
      id: 42,
      ids: [7, 1767225600000000000],
      key: ID,
    });
  });

  test.each([`{ id: "${ID}" }`, `{ ids: [${ID}n] }`, `{ ids: "${ID}" }`, `{ id: ${ID} }`, "{ id: 2 ** 53 + 1 }"])(
    "%s is refused rather than rounded",
    async (args) => {
      const send = taking(withIds);
      expect(await (await open({ tools: [send] })).run(`await tools.send(${args})`)).toFailWith("round");
      expect(send.calls).toEqual([]);
    },
  );

  test("a tool whose host spelt its name in ASCII is called and found by its own", async () => {
    const search = serverTool("crm", "_____1a2b", () => asText("found"), { label: "crm/搜索客户", description: "" });
    const { run } = await open({ tools: [search] });
    const script = `const [hit] = await searchTools("客户"); return [hit.name, await tools[hit.name]({}), await tools.crm.搜索客户({})].join()`;
    expect(await run(script)).toSucceedWith("mcp__crm__搜索客户,found,found");
  });
});

test("a tool that takes exact integers gets every digit", async () => {
  const send = taking(withIds, { takesExactIntegers: true });
  const { run } = await core({ tools: [send] });
  expect(await run(`await tools.send({ id: "${ID}", ids: [-${ID}n] })`)).toSucceedWith();
  expect(JSON.stringify(send.calls[0])).toBe(`{"id":${ID},"ids":[-${ID}]}`);
});
