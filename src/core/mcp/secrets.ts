import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { ConfigValue, ServerConfig } from "./server-config.ts";

/** Shorter values, such as "1" or "on", would blot out ordinary text and hide nothing. */
const MIN_SECRET_CHARS = 4;
/** A shorter part of an address is a word such as "json". */
const MIN_KEY_CHARS = 8;
const COMMAND_TIMEOUT_MS = 30_000;

/** The values that must not show in anything we say about a server. */
export class Secrets {
  #values: string[] = [];

  /** Starts with what the entry took from the environment, and the keys that its address may hold. */
  constructor(config: ServerConfig) {
    this.add(config.secrets ?? []);
    const address = "url" in config && URL.parse(config.url);
    if (!address) return;
    const parts = [...address.pathname.split("/").filter((part) => /\d/.test(part)), ...address.searchParams.values()];
    this.add([address.password, ...parts.filter(({ length }) => length >= MIN_KEY_CHARS)]);
  }

  add(values: Iterable<string>): void {
    const parts = [...values].flatMap((value) => [value, value.replace(/^\w+ /, ""), ...value.split(/\r?\n/)]);
    const forms = parts.flatMap((part) => [
      part,
      JSON.stringify(part).slice(1, -1),
      encodeURIComponent(part.toWellFormed()),
    ]);
    this.#values = [...new Set([...this.#values, ...forms])]
      .filter(({ length }) => length >= MIN_SECRET_CHARS)
      .sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    return this.#values.reduce((masked, value) => masked.replaceAll(value, "***"), text);
  }

  /** The values of `env` or `headers`. As in Pi, one that starts with `!` is a command whose output is the value. */
  async resolve(given: Record<string, ConfigValue> = {}): Promise<Record<string, string>> {
    const entries = Object.entries(given).map(async ([name, value]) => {
      if (typeof value !== "string") return [name, value.literal] as const;
      if (!value.startsWith("!")) return [name, value] as const;
      const { stdout } = await promisify(exec)(value.slice(1), { timeout: COMMAND_TIMEOUT_MS }).catch(() => {
        throw new Error(`The command that gives ${name} failed`);
      });
      return [name, stdout.trim()] as const;
    });
    const resolved = Object.fromEntries(await Promise.all(entries));
    this.add(Object.values(resolved));
    return resolved;
  }
}
