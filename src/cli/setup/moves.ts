// The edits that move servers behind the gateway, and back. They change drafts only, and can be made twice.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { GATEWAY } from "../../core/config/clients/client.ts";
import { startsCodemode, variablesOf } from "../../core/config/server-entry.ts";
import { Drafts, saysTheSame } from "./draft.ts";
import { gatewayEntry } from "./gateway-entry.ts";
import { openGatewayFile, type Place, placesOf, serversAt, type Target } from "./places.ts";
import { restored, type Write } from "./save.ts";
import type { Candidate } from "./survey.ts";

export function moveIn(target: Target, moving: Candidate[]): Write[] {
  const { client, file } = target;
  const drafts = new Drafts();
  const own = drafts.open(file);
  /** A project's entry hides the user's, so it must serve the user's servers too. */
  let user: { entry?: unknown; files: string[]; variables: string[] } = { files: [], variables: [] };
  let hasGateway = false;
  for (const place of placesOf(target, own)) {
    const entryPath = [...place.path, GATEWAY];
    const earlier = own.get(entryPath);
    const here = moving.filter((candidate) => isDeepStrictEqual(candidate.place.path, place.path));
    if (!place.project) user.entry = earlier;
    // A file with no entry that names it is left by a run that was killed, or by the removal of the entry.
    const hidesUser = user.files.length > 0 && startsCodemode(earlier);
    if (here.length === 0 && !hidesUser && !existsSync(place.gatewayFile)) continue;
    const behind = openGatewayFile(target, place, drafts);
    for (const { name, entry } of here) {
      if (!isDeepStrictEqual(own.get([...place.path, name]), entry))
        throw new Error(`${name} was changed in ${file} meanwhile. Run this again`);
      behind.put([...place.gatewayPath, name], own.take([...place.path, name]));
    }
    const servers = Object.values(serversAt(behind, place.gatewayPath));
    if (servers.length === 0 && !hidesUser && !place.isSetUp) continue;
    // The user's own entry for the gateway is passed over there, and comes back with the rest.
    if (earlier && !place.isSetUp) behind.put([...place.gatewayPath, GATEWAY], own.take(entryPath));

    const scope = { env: process.env, workspace: process.cwd(), folder: dirname(file) };
    const files = [...user.files, place.gatewayFile];
    const variables = [...user.variables, ...servers.flatMap((entry) => variablesOf(entry, client.dialect, scope))];
    const entry = gatewayEntry(client, place, {
      earlier: earlier ?? user.entry,
      files,
      variables: [...new Set(variables)],
    });
    if (!saysTheSame(own.get(entryPath), entry)) own.put(entryPath, { value: entry });
    if (!place.project) user = { entry, files, variables };
    hasGateway = true;
  }
  for (const { file, path, word, onlyIfPresent } of (hasGateway && moving.length && client.listed?.(process.env)) || [])
    if (!onlyIfPresent || drafts.open(file).get(path)) drafts.open(file).addWord(path, word);
  return drafts.changed.reverse().map((draft) => ({ draft, bytes: draft.bytes() }));
}

export interface Return {
  place: Place;
  name: string;
  entry: unknown;
  stays?: string;
}

export function moveBack(target: Target): { writes: Write[]; returns: Return[] } {
  const { client, file } = target;
  const drafts = new Drafts();
  const own = drafts.open(file);
  const places = placesOf(target, own);
  const returns: Return[] = [];
  const emptied: Write[] = [];
  for (const place of places) {
    if (place.isSetUp) own.take([...place.path, GATEWAY]);
    if (!existsSync(place.gatewayFile)) continue;
    const behind = openGatewayFile(target, place, new Drafts());
    for (const [name, entry] of Object.entries(serversAt(behind, place.gatewayPath))) {
      const namesake = own.get([...place.path, name]);
      const clashes = namesake !== undefined && !saysTheSame(namesake, entry);
      returns.push({
        place,
        name,
        entry,
        stays: clashes ? `${client.title} has another server of this name` : undefined,
      });
      if (clashes) continue;
      const piece = behind.take([...place.gatewayPath, name]);
      if (namesake === undefined) own.put([...place.path, name], piece);
    }
    // Grants and settings that the user added are kept for another time.
    const { about, client: _, ...rest } = behind.root;
    if (behind.isChanged) emptied.push({ draft: behind, bytes: saysTheSame(rest, {}) ? undefined : behind.bytes() });
  }
  const isGone = own.isChanged && places.every(({ path }) => own.get([...path, GATEWAY]) === undefined);
  for (const { file, path, word } of (isGone && client.listed?.(process.env)) || [])
    drafts.open(file).removeWord(path, word);
  return { writes: [...drafts.changed.map(restored), ...emptied], returns };
}
