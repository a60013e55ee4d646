// The entry that starts the gateway, in a client's file.
import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import type { Client } from "../../core/config/clients/client.ts";
import { defaultConfigPath } from "../../core/config/config.ts";
import { objectAt, valueAt } from "../../core/config/document.ts";
import { optionsOf, type Place } from "./places.ts";

/**
 * A desktop app does not have the shell's PATH, so paths are whole. A link to this Node, such as Homebrew's, outlives
 * an upgrade, unless a version manager made it for this shell alone.
 */
function nodePath(): string {
  const lasts = (folder: string) =>
    isAbsolute(folder) && !folder.startsWith(tmpdir()) && !/multishell|node_modules/.test(folder);
  const folders = (process.env.PATH ?? "").split(delimiter).filter(lasts);
  const links = folders.map((folder) => join(folder, basename(process.execPath)));
  return links.find((link) => existsSync(link) && realpathSync(link) === process.execPath) ?? process.execPath;
}

export const commandPath = (): string => realpathSync(process.argv[1] ?? "");

/** The options that it had stay, and so do the servers that it served. `files` end up in their order. */
function optionsFor(earlier: unknown, files: string[]): string[] {
  const had = optionsOf(earlier).filter(
    (word, index, all) => !files.includes(word) && !(word === "--config" && files.includes(all[index + 1] ?? "")),
  );
  const readsDefault = earlier && !optionsOf(earlier).some((word) => word.startsWith("--config"));
  const configs = [...(readsDefault ? [defaultConfigPath()].filter(existsSync) : []), ...files];
  return [...had, ...configs.flatMap((file) => ["--config", file])];
}

/** `earlier` is the entry that started the gateway here until now. What the user changed in one of ours stays. */
export function gatewayEntry(
  client: Client,
  place: Place,
  { earlier, files, variables }: { earlier: unknown; files: string[]; variables: string[] },
): JsonObject {
  const args = [commandPath(), "serve", ...optionsFor(earlier, files)];
  const wanted = client.entry({ command: nodePath(), args, variables }, place);
  const entry = { ...wanted, ...objectAt(earlier), ...(place.isSetUp ? {} : wanted) };
  for (const [key, value] of Object.entries(wanted)) {
    const had = valueAt(earlier, key);
    if (key === "command" || key === "args") entry[key] = value;
    else if (Array.isArray(value)) entry[key] = [...new Set([had ?? [], value].flat())];
    else if (typeof value === "object") entry[key] = { ...value, ...objectAt(had) };
  }
  return entry;
}
