// What becomes of a call when a remote server fails.
import { request as send } from "node:http";
import { expect, test, vi } from "vitest";
import { run } from "../support/command.js";
import { hosted, inFrontOf, listen } from "./support/upstream.js";

const saying = (part) => expect.stringContaining(part);

test.for(["http", "stateless", "sse"])(
  "an error status fails its own call with its true outcome, over %s",
  async (way) => {
    const headers = { 429: { "retry-after": "2" } };
    const gate = ({ args, response }) =>
      args?.to > 0 && response.writeHead(Number(args.to), headers[args.to]).end("no");
    const shop = await hosted(way, { gate });
    const { attempt } = await inFrontOf(shop);
    expect(await Promise.all(["a", "403", "429", "502", "b"].map((to) => attempt("pay", { to, ms: 50 })))).toEqual([
      "paid a",
      { outcome: "refused", message: "The server shop refused the call: HTTP 403 Forbidden: no" },
      { outcome: "refused", message: saying("429"), retryAfterMs: 2000 },
      { outcome: "unknown", message: saying("may have taken effect: HTTP 502") },
      "paid b",
    ]);
    expect(shop.effects.sort()).toEqual(["a", "b"]);
  },
);

test("a rate limit's delay may be a date, or missing", async () => {
  const gate = ({ args, response }) => args && response.writeHead(429, args.to ? { "retry-after": args.to } : {}).end();
  const { attempt } = await inFrontOf(await hosted("http", { gate }));
  const { retryAfterMs } = await attempt("pay", { to: new Date(Date.now() + 100_000).toUTCString() });
  expect(retryAfterMs).toSatisfy((ms) => ms > 50_000 && ms <= 100_000);
  expect(await attempt("pay")).toMatchObject({ retryAfterMs: null });
});

test.for(["http", "sse"])("an expired session is renewed, and each call runs once, over %s", async (way) => {
  const shop = await hosted(way);
  const { attempt, toolNamed } = await inFrontOf(shop);
  const pay = toolNamed("pay");
  const slow = attempt(pay, { to: "slow", ms: 400 });
  await vi.waitUntil(() => shop.effects.length > 0);
  shop.sessions.clear();
  const names = [..."abcdef"];
  expect(await Promise.all(names.map((to) => attempt(pay, { to })))).toEqual(names.map((to) => `paid ${to}`));
  expect([await slow, shop.effects.sort(), shop.sessions.size]).toEqual(["paid slow", [...names, "slow"], 1]);
});

test("a call that always gets 404 is sent twice and no more", async () => {
  const gate = vi.fn(({ args, response }) => args && response.writeHead(404).end());
  const { attempt } = await inFrontOf(await hosted("http", { gate }));
  expect(await attempt("pay")).toEqual({ outcome: "refused", message: saying("HTTP 404") });
  expect(gate.mock.calls.filter(([{ args }]) => args)).toHaveLength(2);
});

test.for([
  ["is cut", (response) => response.destroy()],
  ["ends with no answer", (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(": \n\n")],
  ["is half of a JSON", (response) => response.writeHead(200, { "content-type": "application/json" }).end('{"a":')],
])("a call whose reply %s is unknown at once, and is not sent again", async ([, spoil]) => {
  let sent = 0;
  const shop = await hosted("http", { gate: ({ args, response }) => args?.to === "x" && ++sent && spoil(response) });
  const { attempt } = await inFrontOf(shop, { timeoutMs: 600_000 });
  expect(await attempt("pay", { to: "x" })).toEqual({ outcome: "unknown", message: saying("may have taken effect") });
  expect([await attempt("pay", { to: "y" }), sent]).toEqual(["paid y", 1]);
});

test("a stream that can be resumed is reopened for its answer", async () => {
  const shop = await hosted("http", { isResumable: true });
  const { attempt } = await inFrontOf(shop);
  expect([await attempt("pay", { to: "a", drop: true, ms: 400 }), shop.effects]).toEqual(["paid a", ["a"]]);
});

test("when an SSE server's stream drops, its calls are unknown and the next one connects again", async () => {
  const shop = await hosted("sse");
  const { attempt } = await inFrontOf(shop, { transport: "sse" });
  const slow = attempt("pay", { to: "a", ms: 20_000 });
  await vi.waitUntil(() => shop.effects.length > 0);
  for (const stream of shop.streams) stream.destroy();
  expect(await slow).toMatchObject({ outcome: "unknown" });
  expect([await attempt("pay", { to: "b" }), shop.effects]).toEqual(["paid b", ["a", "b"]]);
});

test("a call that timed out lets go of its socket", async () => {
  let isClosed = false;
  const gate = ({ args, response }) => args && response.on("close", () => (isClosed = true));
  const { attempt } = await inFrontOf(await hosted("http", { gate }), { timeoutMs: 100, startupTimeoutMs: 30_000 });
  expect(await attempt("pay")).toEqual({ outcome: "unknown", message: saying("timeout of 0.1 s") });
  await vi.waitUntil(() => isClosed, 10_000);
});

test("a call to a server that has gone is not sent", async () => {
  const shop = await hosted("json", { gate: ({ response }) => void response.setHeader("connection", "close") });
  const { attempt } = await inFrontOf(shop);
  shop.close();
  await vi.waitFor(async () =>
    expect(await attempt("pay")).toEqual({ outcome: "unsent", message: saying("ECONNREFUSED") }),
  );
});

test("a passing fault at start is tried again, and a lasting one is reported without its secret", async () => {
  const statuses = [503, 429];
  const gate = ({ response }) => statuses.length > 0 && response.writeHead(statuses.shift()).end();
  expect(await (await inFrontOf(await hosted("http", { gate }))).attempt("pay", { to: "a" })).toBe("paid a");
  const echo = ({ request, response }) => response.writeHead(401).end(`bad ${request.headers.authorization}`);
  const { warnings } = await inFrontOf(await hosted("http", { gate: echo }), {
    headers: { Authorization: "Bearer s3cret" },
  });
  expect(warnings).toEqual(["Server shop: HTTP 401 Unauthorized: bad ***"]);
});

test.for(["http", "stateless"])("the stream of changes is reopened when it drops, over %s", async (way) => {
  const shop = await hosted(way);
  const { toolNamed } = await inFrontOf(shop);
  const [first] = await vi.waitUntil(() => shop.streams.size > 0 && shop.streams, 10_000);
  if (way === "stateless") first.destroy();
  for (const session of shop.sessions.values()) session.closeStandaloneSSEStream();
  await vi.waitUntil(() => shop.streams.size > 0 && !shop.streams.has(first), 10_000);
  shop.tools.extra = shop.tools.look;
  await vi.waitUntil(() => shop.announce().then(() => toolNamed("extra")), 10_000);
});

test("requests go through the proxy that the environment names, but not those to this machine", async () => {
  const [shop, seen] = [await hosted(), []];
  const proxy = await listen((request, response) => {
    seen.push(request.url);
    const onward = send(shop.entry.url, { method: request.method, headers: request.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const pay = (url) =>
    run(`String(await tools.shop.pay({ to: "a" }))`, {
      config: { mcpServers: { shop: { url } }, allow: ["*"] },
      env: { http_proxy: proxy.origin, no_proxy: "" },
    });
  expect([(await pay(shop.entry.url)).stdout, seen.length]).toEqual(["paid a\n", 0]);
  expect([(await pay("http://shop.invalid/mcp")).stdout, seen[0]]).toEqual(["paid a\n", "http://shop.invalid/mcp"]);
});

test("a user and password in the address are sent as a header, and never shown", async () => {
  const gate = ({ request, response }) =>
    request.headers.authorization !== `Basic ${btoa("me:p@ss")}` && response.writeHead(401).end();
  const shop = await hosted("http", { gate });
  const as = (user) => inFrontOf(shop, { url: shop.entry.url.replace("//", `//${user}@`) });
  expect(await (await as("me:p%40ss")).attempt("look")).toBe("look {}");
  const { run, warnings } = await as("me:wrong");
  expect(await run("await tools.shop.look()")).toFailWith("HTTP 401");
  expect(warnings).toEqual(["Server shop: HTTP 401 Unauthorized"]);
});

test("a key in the address is not shown when the server repeats it", async () => {
  const { origin } = await listen((request, response) => response.writeHead(403).end(`No entry to ${request.url}`));
  const config = { mcpServers: { shop: { url: `${origin}/k3y-in-path/mcp?key=in-the-query&as=json` } }, allow: ["*"] };
  const { stderr } = await run("await tools.shop.look()", { config });
  expect(stderr).toContain("No entry to /***/mcp?key=***&as=json");
});
