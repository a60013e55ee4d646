// `codemode login` and `codemode logout`: the sign-in to a server that uses OAuth.
import { createInterface } from "node:readline";
import { inert } from "../base/terminal.ts";
import { listSome, plural, spelling } from "../base/text.ts";
import { type Config, loadConfig, movedFiles } from "../core/config/config.ts";
import { UsageError } from "../core/config/text-file.ts";
import { withCause } from "../core/mcp/faults.ts";
import { signIn, signOut } from "../core/mcp/oauth/sign-in.ts";
import { Secrets } from "../core/mcp/secrets.ts";
import { type HttpConfig, usesOAuth } from "../core/mcp/server-config.ts";
import { McpServers } from "../core/mcp/servers.ts";
import type { Invocation } from "./commands.ts";

const WAIT_MINUTES = 10;

const print = (text: string): void => console.log(inert(text));

/** With no file named, the servers that `setup` has moved count too. A sign-in goes by name and address alone. */
function configOf({ options }: Invocation): Pick<Config, "servers" | "path"> {
  const { servers, path } = loadConfig(options.config);
  const moved = options.config ? [] : movedFiles().flatMap((file) => loadConfig(file).servers);
  return { servers: [...servers, ...moved], path };
}

function serverOf(invocation: Invocation): HttpConfig {
  const [name = ""] = invocation.operands;
  const { servers, path } = configOf(invocation);
  const config =
    servers.find((each) => each.name === name) ?? servers.find((each) => spelling(each.name) === spelling(name));
  if (!config) {
    const remote = servers.filter((each) => "url" in each).map((each) => each.name);
    throw new UsageError(`${path} has no server ${name}. Those with a url: ${listSome(remote, 20) || "none"}`);
  }
  if ("problem" in config) throw new UsageError(config.problem);
  if (!("url" in config)) throw new UsageError(`${name} is a local program. Only a server with a url has a sign-in`);
  return config;
}

function hasBrowser({ BROWSER, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env): boolean {
  if (BROWSER || DISPLAY || WAYLAND_DISPLAY) return true;
  return !SSH_CONNECTION && (process.platform === "darwin" || process.platform === "win32" || !!WSL_DISTRO_NAME);
}

function showPage(page: URL, { visit }: { visit(address: string): boolean }): void {
  print(`Sign in at:\n\n${page.href}\n`);
  // The address is on the screen if this fails.
  if (hasBrowser()) import("open").then(({ default: open }) => open(page.href)).catch(() => {});
  print("Waiting for the browser. If it is on another machine, paste the address that it ends at.");
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (line.trim() && !visit(line)) print("That is not the address that this sign-in ends at.");
  });
}

export async function login(invocation: Invocation): Promise<number> {
  const config = serverOf(invocation);
  const { name } = config;
  if (!usesOAuth(config)) {
    const setting = config.oauth === false ? '"oauth": false' : "an Authorization header or a user in its url";
    throw new UsageError(`${name} has ${setting} in the config. Remove that to sign in with OAuth`);
  }
  const secrets = new Secrets(config);
  const signal = AbortSignal.timeout(WAIT_MINUTES * 60_000);
  await signIn(config, { secrets, signal, onPage: showPage }).catch((error) => {
    const reason = signal.aborted ? `Nobody signed in within ${WAIT_MINUTES} minutes` : secrets.mask(withCause(error));
    throw new Error(`Could not sign in to ${name}. ${reason}`);
  });
  // This proves the token, and keeps the listing for the next start.
  const servers = new McpServers([config]);
  await servers.check();
  const { problem, listing } = servers.all[0] ?? {};
  await servers.close();
  if (problem) throw new Error(`Signed in to ${name}, but it does not work: ${problem}`);
  print(`Signed in to ${name}, which has ${plural(listing?.tools.length ?? 0, "tool")}.`);
  return 0;
}

export async function logout(invocation: Invocation): Promise<number> {
  const configs =
    invocation.operands.length > 0
      ? [serverOf(invocation)]
      : configOf(invocation).servers.filter((each) => "url" in each);
  for (const config of configs)
    print(`${(await signOut(config, new Secrets(config))) ? "Signed out of" : "Not signed in to"} ${config.name}.`);
  if (configs.length === 0) print("The config has no server with a sign-in.");
  return 0;
}
