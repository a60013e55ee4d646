// Where a client's servers are, and where each list of them goes behind the gateway.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { isObject, type JsonObject } from "../../base/json.ts";
import { nameFor } from "../../base/own-files.ts";
import { type Client, GATEWAY, type ServerList } from "../../core/config/clients/client.ts";
import { movedFolder } from "../../core/config/config.ts";
import { isToml, objectAt, type Path, readDocument, stringsAt, valueAt } from "../../core/config/document.ts";
import { startsCodemode } from "../../core/config/server-entry.ts";
import { UsageError } from "../../core/config/text-file.ts";
import type { Draft, Drafts } from "./draft.ts";

export interface Target {
  id: string;
  client: Client;
  /** The client's own file. */
  file: string;
}

export interface Place extends ServerList {
  /** The gateway's file for this list, and the list's path there. */
  gatewayFile: string;
  gatewayPath: Path;
  /** Whether the client's entry for the gateway names that file. */
  isSetUp: boolean;
}

export const filesWithServers = (client: Client): string[] =>
  client.userFiles(process.env).filter((file) => {
    const root = readDocument(file)?.root;
    return client.lists(root).some(({ path }) => Object.keys(objectAt(root, ...path)).length > 0);
  });

export function targetOf(id: string, client: Client): Target {
  const files = client.userFiles(process.env);
  return { id, client, file: filesWithServers(client)[0] ?? files.find(existsSync) ?? `${files[0]}` };
}

export function serversAt({ root, document }: Draft, path: Path): JsonObject {
  const servers = valueAt(root, ...path) ?? {};
  if (!isObject(servers)) throw new UsageError(document.say(path, "must be an object with an entry for each server"));
  return servers;
}

/** What an entry that starts the gateway has after `serve`. */
export function optionsOf(entry: unknown): string[] {
  const words = [...stringsAt(entry, "command"), ...stringsAt(entry, "args")];
  return words.includes("serve") ? words.slice(words.indexOf("serve") + 1) : [];
}

export function placesOf({ id, client, file }: Target, { root }: Draft): Place[] {
  // A client can be told to keep its files elsewhere, and each such home has servers of its own.
  const isUsual = client.userFiles({ XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME }).includes(file);
  return client.lists(root).map((list) => {
    const folder = list.project ? `-${basename(list.project).replace(/[^\w.-]/g, "_")}` : "";
    const mark = list.project || !isUsual ? `-${nameFor(isUsual || file, list.project && list.path).slice(0, 8)}` : "";
    const name = `${id}${folder}${mark}.${isToml(file) ? "toml" : "json"}`;
    const entry = valueAt(root, ...list.path, GATEWAY);
    const named = optionsOf(startsCodemode(entry) && entry).find((word) => word.endsWith(join("codemode", name)));
    return {
      ...list,
      gatewayFile: named ?? join(movedFolder(), name),
      gatewayPath: [isToml(file) ? "mcp_servers" : "mcpServers"],
      isSetUp: named !== undefined,
    };
  });
}

/** Entries go into the gateway's file as they are written, so the file says whose dialect it is in. */
export function openGatewayFile({ id, client }: Target, { gatewayFile, project }: Place, drafts: Drafts): Draft {
  const about = `The servers of ${client.title}${project ? ` in ${project}` : ""}. To move them back: codemode setup ${id} --undo`;
  const start = isToml(gatewayFile)
    ? `# ${about}\nclient = "${id}"\nallow = []\n`
    : `${JSON.stringify({ about, client: id, allow: [] }, null, 2)}\n`;
  return drafts.open(gatewayFile, start);
}
