// Reads the config again when one of its files is saved.
import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/text.ts";
import type { Config } from "./config.ts";

const POLL_MS = 250;

export interface ConfigWatch {
  /** Takes in a save at once, for whatever must not go by the config as it was a moment ago. */
  check(): void;
  stop(): void;
}

function stampOf(path: string): string {
  try {
    const about = statSync(path, { throwIfNoEntry: false });
    return about ? `${about.ino} ${about.size} ${about.ctimeMs}` : "";
  } catch {
    return "";
  }
}

/**
 * A file that cannot be used is reported, and nothing changes.
 * Polling goes by path, so it follows a file that is replaced, linked or not there yet.
 */
export function watchConfig(
  first: Config,
  load: () => Config,
  listener: { onChange(config: Config): void; onProblem(message: string): void },
): ConfigWatch {
  let last = first;
  const stampsNow = () => last.paths.map(stampOf).join();
  let stamps = stampsNow();
  function check(): void {
    const before = stamps;
    stamps = stampsNow();
    if (stamps === before) return;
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
  const timer = setInterval(check, POLL_MS).unref();
  return { check, stop: () => clearInterval(timer) };
}
