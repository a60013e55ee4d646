// Kept listings, lazy starts, and lists and configs that change.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { core } from "../support/hosts.js";
import { TOOLS, taking } from "./support/shop.js";
import { hosted, inFrontOf, local } from "./support/upstream.js";

const notSent = { outcome: "unsent", message: expect.stringContaining("the call was not sent") };

async function known(shop = local()) {
  await (await inFrontOf(shop)).servers.close();
  return shop;
}

test("a known server is described, searched and listed without a start, and starts once for its first calls", async () => {
  const shop = await known();
  const { run, servers } = await inFrontOf(shop);
  expect(await run(`text(await api("shop")); text(await searchTools("pay"))`)).toSucceedWith(
    "Sells tea",
    "mcp__shop__pay",
  );
  expect([servers.all[0].state, servers.prompts().length, shop.effects]).toEqual(["idle", 1, ["started"]]);
  expect(await run(`await Promise.all([tools.shop.look(), tools.shop.look()])`)).toSucceedWith();
  expect(shop.effects).toEqual(["started", "started", "look", "look"]);
});

test.for([
  ["is gone", undefined, notSent],
  ["no longer only reads", { annotations: { readOnlyHint: false } }, notSent],
  ["has renamed the parameter", taking({ query: { type: "string" } }), notSent],
  ["needs another parameter", taking({ q: { type: "string" } }, { required: ["n"] }), notSent],
  [
    "has only new words and options",
    { description: "New.", ...taking({ q: { type: "string", description: "Q." }, n: {} }) },
    'look {"q":"tea"}',
  ],
])("the first call is checked against the live list, where its tool %s", async ([, change, outcome]) => {
  const look = { ...TOOLS.look, ...taking({ q: { type: "string" } }) };
  const shop = await known(local({ tools: { look } }));
  shop.offer({ other: look, look: change && { ...look, ...change } });
  const { attempt } = await inFrontOf(shop);
  expect(await attempt("look", { q: "tea" })).toEqual(outcome);
  expect(shop.effects.includes("look")).toBe(outcome !== notSent);
});

test("a script that names a tool which the kept listing lacks gets the live list first", async () => {
  const shop = await known();
  shop.offer({ ...TOOLS, "new-tool": TOOLS.look });
  expect(await (await inFrontOf(shop)).run("String(await tools.shop.newTool())")).toSucceedWith("new-tool {}");
  const typo = await (await inFrontOf(shop)).run(`await tools.shop.pay({ to: "a" }); await tools.shop.lok()`);
  expect(typo).toFailWith("look");
  expect(shop.effects).not.toContain("a");
});

test("a known server that cannot start says why, and keeps its tools", async () => {
  const shop = await known(await hosted());
  shop.gate = ({ response }) => response.writeHead(403).end();
  const { attempt } = await inFrontOf(shop);
  expect(await attempt("look")).toEqual({ outcome: "unsent", message: expect.stringContaining("HTTP 403") });
  shop.gate = undefined;
  expect(await attempt("look")).toBe("look {}");
});

test("a damaged listing, or a folder that cannot be written, costs only a start", async ({ onTestFinished }) => {
  onTestFinished(vi.unstubAllEnvs);
  const shop = await known(await hosted());
  const folder = join(process.env.XDG_STATE_HOME, "codemode/catalogs");
  for (const file of readdirSync(folder)) writeFileSync(join(folder, file), '{"version":1,"data":{"tools":[null]}}');
  expect(await (await inFrontOf(shop)).attempt("look")).toBe("look {}");
  vi.stubEnv("XDG_STATE_HOME", join(scratch({ file: "" }), "file"));
  expect(await (await inFrontOf(shop)).attempt("look")).toBe("look {}");
});

test.for([
  ["default", "look {}"],
  ["strict", notSent],
])("a changed list voids the tools that changed, and others by the %s profile's rule", async ([profile, ofLook]) => {
  const shop = await hosted();
  const { attempt, toolNamed } = await inFrontOf(shop, {}, { settings: { profile } });
  const [pay, look] = [toolNamed("pay"), toolNamed("look")];
  shop.tools.pay = { ...TOOLS.pay, description: "Pays double." };
  await vi.waitUntil(() => shop.announce().then(() => toolNamed("pay").description), 10_000);
  expect([await attempt(pay), await attempt(look)]).toEqual([notSent, ofLook]);
  expect(await attempt("pay", { to: "a" })).toBe("paid a");
});

test("a grant for the session outlasts a change to another tool, and no change to its own", async () => {
  const shop = await hosted();
  const { run, toolNamed } = await inFrontOf(shop, {}, { allow: [] });
  await run("await tools.shop.pay(); await tools.shop.look()", { approver: async () => "session" });
  shop.tools.pay = { ...TOOLS.pay, description: "Pays double." };
  await vi.waitUntil(() => shop.announce().then(() => toolNamed("pay").description), 10_000);
  expect(await run("await tools.shop.look()")).toSucceedWith();
  expect(await run("await tools.shop.pay()")).toFailWith("grant");
});

test("a new config adds and removes servers, leaves the rest running, and lets calls finish", async () => {
  const [shop, other] = [await hosted(), await hosted()];
  const { servers, run, attempt, toolNamed } = await inFrontOf(shop);
  const [first, second] = [
    { name: "shop", ...shop.entry },
    { name: "other", ...other.entry },
  ];
  servers.update([first, second]);
  expect(await run("String(await tools.other.look())")).toSucceedWith("look {}");
  const pay = toolNamed("pay");
  const slow = attempt(pay, { to: "a", ms: 300 });
  await vi.waitUntil(() => shop.effects.length > 0);
  servers.update([second]);
  expect([await attempt(pay), await slow]).toEqual([notSent, "paid a"]);
  expect(await run(`String("shop" in tools)`)).toSucceedWith("false");
  await vi.waitUntil(() => shop.streams.size === 0, 10_000);
  expect([shop.sessions.size, other.sessions.size]).toEqual([1, 1]);
});

test("hosts on the same servers share each tool's definition", async () => {
  const { servers, toolNamed } = await inFrontOf(await hosted());
  expect((await core({ servers })).host.getAllTools()).toContain(toolNamed("pay"));
});
