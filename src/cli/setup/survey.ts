// Decides which of a client's servers move: those that work behind the gateway, and lose no restriction there.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { within } from "../../base/until.ts";
import { GATEWAY } from "../../core/config/clients/client.ts";
import { type ConfigDocument, readDocument, stringsAt } from "../../core/config/document.ts";
import { rulesAround, turnsOff } from "../../core/config/rules.ts";
import { readServerEntry, startsCodemode } from "../../core/config/server-entry.ts";
import { UsageError } from "../../core/config/text-file.ts";
import { ConfigProblem } from "../../core/config/variables.ts";
import { safeName } from "../../core/mcp/names.ts";
import { Secrets } from "../../core/mcp/secrets.ts";
import type { ServerConfig } from "../../core/mcp/server-config.ts";
import { McpServers } from "../../core/mcp/servers.ts";
import { type Draft, Drafts, saysTheSame } from "./draft.ts";
import { openGatewayFile, type Place, placesOf, serversAt, type Target } from "./places.ts";

const START_WAIT_SECONDS = 25;

export interface Candidate {
  place: Place;
  name: string;
  entry: unknown;
  config?: ServerConfig;
  /** Why it stays in the client. */
  stays?: string;
  needsSignIn?: boolean;
  tools?: number;
}

/** Runs `work` where the client would start these servers, if that folder is still there. */
export async function inFolderOf<Result>({ project }: Place, work: () => Result): Promise<Awaited<Result>> {
  const here = process.cwd();
  if (project && existsSync(project)) process.chdir(project);
  try {
    return await work();
  } finally {
    process.chdir(here);
  }
}

/** Finds a rule of the client's that only holds while the client has the server, in any folder that it knows. */
function ruleFinder({ client }: Target, { root }: Draft): (place: Place, server: string) => string | undefined {
  const documents = new Map<string, ConfigDocument | undefined>();
  const read = (file: string) => (documents.has(file) ? documents : documents.set(file, readDocument(file))).get(file);
  const folders = new Set([process.cwd(), ...(client.projects?.(root) ?? [])]);
  const around = [...folders].map((folder) => rulesAround(client, process.env, folder, read));
  return ({ project }, server) => {
    const applying = project ? [rulesAround(client, process.env, project, read)] : around;
    const rule = applying
      .flatMap(({ rulesFor }) => rulesFor(server))
      .find((rule) => turnsOff(rule) || rule.verdict === "guard");
    const what = { deny: "turns it off", replace: "also has an entry for it" }[rule?.verdict as string];
    return rule && `${rule.file} ${what ?? "has a rule for it that only the client can apply"}`;
  };
}

function readCandidate({ client, file }: Target, draft: Draft, { place, name, entry }: Candidate): Partial<Candidate> {
  try {
    const scope = { env: process.env, workspace: process.cwd(), folder: dirname(file) };
    const read = readServerEntry(name, entry, client.dialect, scope);
    return "skipped" in read ? { stays: read.skipped } : { config: read.server };
  } catch (error) {
    if (!(error instanceof ConfigProblem)) throw error;
    return { stays: draft.document.say([...place.path, name, ...error.path], error.message) };
  }
}

/** The first line alone: the rest is the server's own output. A command line may hold a secret too. */
function withoutSecrets(problem: string, config: ServerConfig, entry: unknown): string {
  const secrets = new Secrets(config);
  secrets.add([...stringsAt(entry, "args"), ...stringsAt(entry, "command").slice(1)]);
  return secrets.mask(problem.replace(/\. (Its stderr|Run:).*|\n.*/s, ""));
}

/** Starts the servers. That also keeps their tools, so the gateway can name them at its first start. */
export async function check(candidates: Candidate[]): Promise<void> {
  const servers = new McpServers(candidates.flatMap(({ config }) => config ?? []));
  await within(START_WAIT_SECONDS * 1000, servers.check());
  for (const candidate of candidates) {
    const server = servers.all.find(({ config }) => config === candidate.config);
    if (!server) continue;
    const problem = server.problem ?? `it did not start within ${START_WAIT_SECONDS} s`;
    candidate.needsSignIn = server.needsSignIn;
    candidate.tools = server.listing?.tools.length;
    candidate.stays = server.state === "ready" ? undefined : withoutSecrets(problem, server.config, candidate.entry);
  }
  await servers.close();
}

function checkOwnEntry({ document }: Draft, { path }: Place, entry: unknown): void {
  if (entry === undefined) return;
  const { enabled, disabled } = entry as Record<string, unknown>;
  if (!startsCodemode(entry))
    throw new UsageError(
      document.say([...path, GATEWAY], "is another server, and the gateway needs its name. Rename it"),
    );
  if (enabled === false || disabled === true)
    throw new UsageError(document.say([...path, GATEWAY], "is switched off. Switch it on, or remove it"));
}

export async function survey(target: Target): Promise<Candidate[]> {
  const drafts = new Drafts();
  const draft = drafts.open(target.file);
  const findRule = ruleFinder(target, draft);
  const all: Candidate[] = [];
  for (const place of placesOf(target, draft)) {
    const { [GATEWAY]: own, ...entries } = serversAt(draft, place.path);
    const candidates = Object.entries(entries).map(([name, entry]): Candidate => ({ place, name, entry }));
    if (candidates.length === 0) continue;
    checkOwnEntry(draft, place, own);
    const behind = serversAt(openGatewayFile(target, place, drafts), place.gatewayPath);
    const clash = ({ name, entry }: Candidate): string | undefined => {
      const twin = Object.keys({ ...behind, ...entries }).find(
        (other) => other !== name && safeName(other) === safeName(name),
      );
      if (twin) return `its tools would have the names of ${twin}'s. Rename one`;
      if (Object.hasOwn(behind, name) && !saysTheSame(behind[name], entry))
        return `${place.gatewayFile} has another server of this name. Remove one`;
    };
    all.push(...candidates);
    await inFolderOf(place, () => {
      for (const candidate of candidates) {
        const stays = findRule(place, candidate.name) ?? clash(candidate);
        Object.assign(candidate, stays ? { stays } : readCandidate(target, draft, candidate));
      }
      return check(candidates);
    });
  }
  return all;
}

/** A project's server hides the user's of that name only while both are on the same side of the gateway. */
export function keepNamesakesTogether(candidates: Candidate[]): void {
  for (const namesakes of Map.groupBy(candidates, ({ name }) => name).values()) {
    if (!namesakes.some(({ place }) => !place.project) || !namesakes.some(({ stays }) => stays)) continue;
    for (const candidate of namesakes) candidate.stays ??= "a server of this name in another scope stays";
  }
}
