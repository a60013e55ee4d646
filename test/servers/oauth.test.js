// Signing in to a server, through the command and a real authorization flow on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { BIN, codemode, configFile, environment } from "../support/command.js";
import { guardedShop } from "./support/authority.js";
import { inFrontOf, listen } from "./support/upstream.js";

const NO_BROWSER = { BROWSER: "", DISPLAY: "", WAYLAND_DISPLAY: "", SSH_CONNECTION: "test" };

/** One person's machine. `browse` stands for their browser. */
function machine(shop, more, state = scratch()) {
  const config = configFile({ mcpServers: { shop: { ...shop.entry, ...more } }, allow: ["*"] });
  const env = { XDG_STATE_HOME: state, ...NO_BROWSER };
  const command = (args, input) => codemode([...args, "--config", config], { input, env });
  const folder = join(state, "codemode/tokens");
  return {
    command,
    pay: (to) => command(["run", "-"], `String(await tools.shop.pay({ to: "${to}" }))`),
    files: () => readdirSync(folder).map((name) => join(folder, name)),
    async login(browse = (page) => fetch(page)) {
      const child = spawn(process.execPath, [BIN, "login", "shop", "--config", config], { env: environment(env) });
      onTestFinished(() => child.kill());
      const closed = once(child, "close");
      let said = "";
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (said += text));
      await vi.waitUntil(() => said.includes("Waiting") || child.exitCode !== null, 20_000);
      await browse(new URL(/^http\S+$/m.exec(said)?.[0] ?? expect.fail(said)), child);
      return { code: (await closed)[0], said };
    },
  };
}

test.for(["http", "sse"])("a server says which command signs in, and works after it, over %s", async (way) => {
  const shop = await guardedShop(way);
  const { pay, login, files } = machine(shop);
  expect((await pay("a")).stderr).toContain("needs a sign-in (HTTP 401). Run: codemode login shop");
  expect(shop.authority.clients.size).toBe(0);
  const { code, said } = await login();
  expect([code, said]).toEqual([0, expect.stringContaining("Signed in to shop, which has 6 tools")]);
  expect(said).not.toMatch(/access-|refresh-/);
  expect([(await pay("b")).stdout, shop.effects]).toEqual(["paid b\n", ["b"]]);
  expect(files().map((file) => statSync(file).mode & 0o077)).toEqual([0]);
});

test("two processes that find the token spent refresh it once", async () => {
  const shop = await guardedShop();
  const { authority } = shop;
  const { pay, login } = machine(shop);
  await login();
  authority.access.clear();
  let strangers = 0;
  Object.assign(authority, {
    refreshMs: 300,
    onStranger: () => ++strangers && vi.waitUntil(() => strangers > 1, 20_000),
  });
  const outputs = (await Promise.all([pay("a"), pay("b")])).map(({ stdout }) => stdout);
  expect([outputs, authority.refreshes, shop.effects.sort()]).toEqual([["paid a\n", "paid b\n"], 1, ["a", "b"]]);
});

test("a running host follows a sign-in, a refresh, an outage, a revocation and a sign-out", async () => {
  const shop = await guardedShop();
  const { authority } = shop;
  const { login, command, files } = machine(shop, {}, process.env.XDG_STATE_HOME);
  const { run, attempt, servers } = await inFrontOf(shop);
  const needsLogin = { outcome: "refused", message: expect.stringContaining("Run: codemode login shop") };
  expect(servers.all[0].needsSignIn).toBe(true);
  await login();
  expect(await run(`String(await tools.shop.pay({ to: "a" }))`)).toSucceedWith("paid a");

  authority.access.clear();
  expect(await Promise.all([..."bcd"].map((to) => attempt("pay", { to })))).toEqual(["paid b", "paid c", "paid d"]);
  expect(authority.refreshes).toBe(1);

  authority.access.clear();
  authority.isDown = true;
  expect(await attempt("pay")).toEqual({
    outcome: "unsent",
    message: expect.stringContaining("could not be refreshed"),
  });
  authority.isDown = false;
  expect(await attempt("pay", { to: "e" })).toBe("paid e");

  shop.revokeAll();
  expect([await attempt("pay"), await attempt("pay"), authority.refreshes]).toEqual([needsLogin, needsLogin, 3]);
  await login();
  expect(await attempt("pay", { to: "f" })).toBe("paid f");

  expect((await command(["logout", "shop"])).stdout).toBe("Signed out of shop.\n");
  expect([files(), authority.refresh.size, await attempt("pay")]).toEqual([[], 0, needsLogin]);
  expect(shop.effects.sort()).toEqual([..."abcdef"]);
});

test("a token past its stated life is refreshed before it is sent, and a wider scope is asked for at the next sign-in", async () => {
  const shop = await guardedShop();
  const { pay, login } = machine(shop);
  shop.authority.lifeSeconds = 0.001;
  await login();
  expect(shop.authority.refreshes).toBeGreaterThan(0);
  shop.authority.lifeSeconds = 3600;
  expect((await pay("boss")).stderr).toContain("more access: admin (HTTP 403). Run: codemode login shop");
  await login();
  expect([(await pay("boss")).stdout, [...shop.authority.access.values()].at(-1)]).toEqual([
    "paid boss\n",
    "read admin",
  ]);
});

test("a client from the config signs in by a pasted address, and its secret is not kept", async () => {
  const [shop, free] = [await guardedShop(), await listen()];
  free.close();
  const callbackUrl = `${free.origin}/back`;
  shop.authority.clients.set("ours", { client_secret: "s3cret", redirect_uris: [callbackUrl] });
  const { login, pay, files } = machine(shop, { oauth: { clientId: "ours", clientSecret: "s3cret", callbackUrl } });
  const paste = async (page, { stdin }) =>
    stdin.write(`${(await fetch(page, { redirect: "manual" })).headers.get("location")}\n`);
  expect(await login(paste)).toMatchObject({ code: 0 });
  shop.authority.access.clear();
  expect((await pay("a")).stdout).toBe("paid a\n");
  expect(readFileSync(files()[0], "utf8")).not.toContain("s3cret");
});

test("a visit with another state is turned away, and a refusal leaves the earlier sign-in", async () => {
  const { login, pay, command } = machine(await guardedShop());
  await login();
  const refused = await login(async ({ searchParams }) => {
    const back = searchParams.get("redirect_uri");
    expect((await fetch(`${back}?code=x&state=other`)).status).toBe(400);
    await fetch(`${back}?error=access_denied&state=${searchParams.get("state")}`);
  });
  expect(refused).toEqual({ code: 1, said: expect.stringContaining("It was refused: access_denied") });
  expect((await pay("a")).stdout).toBe("paid a\n");
  expect(await command(["login", "shp"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Those with a url: shop"),
  });
});

test("a server that setup has moved is found with no config named", async () => {
  const [shop, state] = [await guardedShop(), scratch()];
  const { login, files } = machine(shop, {}, state);
  const moved = JSON.stringify({ client: "cursor", mcpServers: { shop: shop.entry } });
  const env = { XDG_STATE_HOME: state, XDG_CONFIG_HOME: scratch({ "codemode/cursor.json": moved }) };
  await login();
  expect((await codemode(["tools"], { env })).stdout).toMatch(/codemode tools --config \S+cursor\.json/);
  expect([(await codemode(["logout"], { env })).stdout, files()]).toEqual(["Signed out of shop.\n", []]);
});
