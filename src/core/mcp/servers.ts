// The configured servers. They outlive sessions: many hosts can share them.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "./server.ts";
import type { ServerConfig } from "./server-config.ts";

export class McpServers {
  all: readonly McpServer[];
  readonly #listeners = new Set<() => void>();
  readonly #started: Promise<unknown>;

  /** Starts every server in the background. */
  constructor(configs: readonly ServerConfig[], onWarning: (message: string) => void = () => {}) {
    const onChange = () => {
      for (const listener of this.#listeners) listener();
    };
    this.all = configs.map((config) => new McpServer(config, { onChange, onWarning }));
    this.#started = Promise.allSettled(this.all.map((server) => server.connect()));
  }

  /** Resolves when each server's first attempt has ended, or after `mostMs`. */
  async started(mostMs?: number): Promise<void> {
    await Promise.race([
      this.#started,
      ...(mostMs === undefined ? [] : [sleep(Math.max(0, mostMs), undefined, { ref: false })]),
    ]);
  }

  /** Starts every server that is not running. Each one's `state` and `problem` then say whether it works. */
  async check(): Promise<void> {
    await Promise.allSettled(this.all.map((server) => server.connect()));
  }

  /** The returned function ends the subscription. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((server) => server.close()));
  }
}
