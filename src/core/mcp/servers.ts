// The configured servers. They outlive sessions: many hosts can share them.

import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.ts";
import { shellWord } from "../../base/terminal.ts";
import { within } from "../../base/until.ts";
import type { Prompt } from "./listing.ts";
import { safeName } from "./names.ts";
import { type Asker, relayTo } from "./questions.ts";
import { McpServer, type ServerEvents } from "./server.ts";
import type { ServerConfig } from "./server-config.ts";

export const loginCommand = (server: string): string => `codemode login ${shellWord(server)}`;

export class McpServers {
  all: readonly McpServer[] = [];
  readonly #listeners = new Set<() => void>();
  readonly #events: ServerEvents;
  readonly #retiring = new Set<McpServer>();
  #started: Promise<unknown> = Promise.resolve();

  /** A server whose tools are known from an earlier run starts at its first call. The others start in the background. */
  constructor(
    configs: readonly ServerConfig[],
    onWarning: (message: string) => void = () => {},
    { loginHint = loginCommand, canAsk = true }: Partial<Pick<ServerEvents, "loginHint" | "canAsk">> = {},
  ) {
    const onChange = () => {
      for (const listener of this.#listeners) listener();
    };
    this.#events = { onChange, onWarning, loginHint, canAsk };
    this.update(configs);
  }

  /** Takes a changed config. Servers whose entries are as they were go on, and the others finish their calls first. */
  update(configs: readonly ServerConfig[]): void {
    const before = this.all;
    this.all = configs.map(
      (config) => before.find((each) => isDeepStrictEqual(each.config, config)) ?? new McpServer(config, this.#events),
    );
    for (const server of before.filter((each) => !this.all.includes(each))) {
      this.#retiring.add(server);
      void server.retire().finally(() => this.#retiring.delete(server));
    }
    const unknown = this.all.filter(({ state }) => state === "connecting");
    this.#started = Promise.allSettled(unknown.map((server) => server.connect()));
    this.#events.onChange();
  }

  /** Resolves when each server's tools are known or its first attempt has failed, or after `mostMs`. */
  async started(mostMs?: number): Promise<void> {
    await (mostMs === undefined ? this.#started : within(mostMs, this.#started));
  }

  /** Starts every server that is not running. Each one's `state` and `problem` then say whether it works. */
  async check(): Promise<void> {
    await Promise.allSettled(this.all.map((server) => server.connect()));
  }

  /** The prompts of all servers that are not hidden, each named `server__prompt`. */
  prompts(): Prompt[] {
    return Array.from(this.#prompts(), ([name, { prompt }]) => ({ ...prompt, name }));
  }

  async getPrompt(
    name: string,
    args: JsonObject | undefined,
    { signal, ask }: { signal?: AbortSignal; ask?: Asker } = {},
  ): Promise<JsonObject> {
    const { server, prompt } = this.#prompts().get(name) ?? {};
    if (!server || !prompt) throw new Error(`There is no prompt ${name}`);
    const caller = { signal, ask: relayTo(ask, server), session: ask };
    return server.request("prompts/get", { name: prompt.name, arguments: args }, caller);
  }

  /** The returned function ends the subscription. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    await Promise.all([...this.all, ...this.#retiring].map((server) => server.close()));
  }

  #prompts(): Map<string, { server: McpServer; prompt: Prompt }> {
    return new Map(
      this.all.flatMap((server) => {
        const { config, listing } = server;
        const prompts = (config.exposure !== "hidden" && listing?.prompts) || [];
        return prompts.map((prompt) => [`${safeName(config.name)}__${prompt.name}`, { server, prompt }] as const);
      }),
    );
  }
}
