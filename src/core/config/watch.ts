// Reads the config again when one of its files is saved.
import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/text.ts";
import type { Config } from "./config.ts";

const POLL_MS = 250;

/**
 * Gives the function that stops watching. A file that cannot be used is reported, and nothing changes.
 * Polling goes by path, so it follows a file that is replaced, linked or not there yet.
 */
export function watchConfig(
  first: Config,
  load: () => Config,
  listener: { onChange(config: Config): void; onProblem(message: string): void },
): () => void {
  const { paths } = first;
  let last = first;
  function reload(): void {
    let config: Config;
    try {
      config = load();
    } catch (error) {
      listener.onProblem(`${messageOf(error)} The config stays as it was.`);
      return;
    }
    // A client saves its own files often, for reasons of its own.
    if (isDeepStrictEqual(config, last)) return;
    last = config;
    listener.onChange(config);
  }
  for (const path of paths) watchFile(path, { interval: POLL_MS, persistent: false }, reload);
  return () => {
    for (const path of paths) unwatchFile(path, reload);
  };
}
