// The HTTP gateway under days of use in minutes: sessions that are never closed, one whose store is overwritten again
// and again, and an upstream that limits, forgets and drops. It fails if memory grows or an effect happens twice.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { ROOT, removeScratch, scratch } from "../fixtures/scratch.js";
import { range } from "../fixtures/tools.js";
import { table } from "./measure.js";

const SESSIONS = 2000;
const ROWS = 5;
const AT_ONCE = 4;
const TOOLS = 5000;
const PAYMENTS = 4;
/** A leak ends the soak long before it harms the machine. */
const MAX_RESIDENT_BYTES = 1.5 * 2 ** 30;
const CHECK_EVERY = 40;
const TOKEN = "soak";
const RESUME = '// @options: {"resume": true}\n';
const REPORTS_MEMORY = 'process.on("message", () => (gc(), process.send(process.memoryUsage())))';

async function startUpstream() {
  const paid = new Map();
  const faults = { limited: 0, expired: 0, dropped: 0 };
  const tools = ["pay", ...range(TOOLS - 1, (n) => `report_${n}`)].map((name) => ({
    name,
    description: `Does ${name} for an account.`,
    inputSchema: { type: "object", properties: { to: { type: "string" } } },
  }));
  let [calls, session] = [0, 0];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    const reply = (result) =>
      response
        .writeHead(200, { "content-type": "application/json", "mcp-session-id": session })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "initialize") {
      const serverInfo = { name: "bank", version: "1" };
      return reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
    }
    if (method === "tools/call" && ++calls % 401 === 0) faults.expired = ++session;
    if (request.headers["mcp-session-id"] !== String(session)) return response.writeHead(404).end();
    if (method === "tools/list") return reply({ tools });
    if (method !== "tools/call") return response.writeHead(202).end();
    if (calls % 37 === 0) {
      faults.limited++;
      return response.writeHead(429, { "retry-after": 0 }).end();
    }
    paid.set(params.arguments.to, (paid.get(params.arguments.to) ?? 0) + 1);
    if (calls % 53 !== 0) return reply({ content: [{ type: "text", text: "paid" }] });
    faults.dropped++;
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": working\n\n", () => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, paid, faults, url: `http://127.0.0.1:${server.address().port}/mcp` };
}

async function startGateway(upstream) {
  const home = scratch({ "config.json": JSON.stringify({ mcpServers: { bank: { url: upstream } }, allow: ["*"] }) });
  const child = fork(join(ROOT, "dist/codemode.js"), ["serve", "--http", "0", "--config", join(home, "config.json")], {
    execArgv: ["--expose-gc", "--import", `data:text/javascript,${REPORTS_MEMORY}`],
    env: { XDG_STATE_HOME: home, CODEMODE_TOKEN: TOKEN },
    silent: true,
  });
  const [said] = await once(child.stderr, "data");
  return { child, url: /http\S+/.exec(said)[0] };
}

/** Gives a function that runs a script in a new session. */
async function openSession(url) {
  const headers = {
    authorization: `Bearer ${TOKEN}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  let id = 0;
  async function request(method, params) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params });
    const response = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(60_000) });
    headers["mcp-session-id"] ??= response.headers.get("mcp-session-id");
    return JSON.parse(/^data: (.+)/m.exec(await response.text())[1]).result;
  }
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "soak", version: "1" },
  });
  await request("tools/list", {});
  return async (code) => {
    const { content, isError } = await request("tools/call", { name: "codemode", arguments: { code } });
    return { isError, text: content.map(({ text }) => text).join("\n") };
  };
}

/** As a model would: after a failure it resumes, and leaves alone the payment whose fate is unknown. */
async function pay(run, payees) {
  const loop = (more) => `for (const to of ${JSON.stringify(payees)}) await tools.bank.pay({ to })${more}`;
  const first = await run(`await searchTools("pay an account"); ${loop("")}`);
  const last = first.isError ? await run(RESUME + loop(".catch((error) => text(error.message))")) : first;
  assert(!last.isError, last.text);
}

const upstream = await startUpstream();
const gateway = await startGateway(upstream.url);
try {
  const row = table("Sessions", "Store writes", "Payments", "429s", "404s", "Drops", "Resident, MB", "Heap, MB");
  const lasting = await openSession(gateway.url);
  const heaps = [];
  async function oneSession(n) {
    await pay(
      await openSession(gateway.url),
      range(PAYMENTS, (index) => `${n}-${index}`),
    );
    for (const mark of ["a", "b"]) assert(!(await lasting(`store("k", "${mark}".repeat(200_000) + ${n})`)).isError);
  }
  for (let done = 0; done < SESSIONS; ) {
    await Promise.all(range(AT_ONCE, () => oneSession(++done)));
    if (done % CHECK_EVERY !== 0) continue;
    gateway.child.send("memory");
    const [{ rss, heapUsed, external }] = await once(gateway.child, "message");
    assert(rss < MAX_RESIDENT_BYTES, `The gateway holds ${rss} bytes after ${done} sessions`);
    if (done % (SESSIONS / ROWS) !== 0) continue;
    heaps.push(heapUsed + external);
    row(done, 2 * done, upstream.paid.size, ...Object.values(upstream.faults), rss / 2 ** 20, heapUsed / 2 ** 20);
  }
  assert.deepEqual(
    [...upstream.paid].filter(([, times]) => times > 1),
    [],
    "Some payments were made twice",
  );
  assert.equal(upstream.paid.size, SESSIONS * PAYMENTS, "Some payments were never made");
  assert(heaps.at(-1) < 1.15 * heaps[0], "Memory grew");
  console.log("\nEach payment was made once, and memory stayed flat.");
} finally {
  gateway.child.kill();
  await once(gateway.child, "exit");
  upstream.server.close().closeAllConnections();
  removeScratch();
}
