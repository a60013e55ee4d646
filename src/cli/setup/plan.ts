// What `setup` tells the user. It names servers and files, and never a value from an entry.
import { homedir } from "node:os";
import { sep } from "node:path";
import { oneLine, plural } from "../../base/text.ts";
import { objectAt } from "../../core/config/document.ts";
import { loginLine } from "../context.ts";
import { commandPath } from "./gateway-entry.ts";
import type { Return } from "./moves.ts";
import { filesWithServers, type Place, type Target } from "./places.ts";
import type { Write } from "./save.ts";
import type { Candidate } from "./survey.ts";

export const short = (path: string): string =>
  oneLine(path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path);

function table<Row extends { place: Place; name: string }>(rows: Row[], verdictOf: (row: Row) => string): string[] {
  const width = Math.max(...rows.map(({ name }) => oneLine(name).length)) + 2;
  return [...Map.groupBy(rows, ({ place }) => place.project)].map(([project, group]) =>
    [
      project ? `Servers for ${short(project)}:` : "Servers for every project:",
      ...group.map((row) => `  ${oneLine(row.name).padEnd(width)}${oneLine(verdictOf(row))}`),
    ].join("\n"),
  );
}

function fileList(writes: Write[], noteOf: (file: string) => string | undefined = () => undefined): string[] {
  const lines = writes.map(({ draft: { file, before }, bytes }) =>
    [`  ${bytes ? (before ? "change" : "create") : "remove"} ${short(file)}`, noteOf(file) ?? []].flat().join(", "),
  );
  return lines.length ? [["Files:", ...lines].join("\n")] : [];
}

function cautions({ client, file }: Target): string[] {
  const { title } = client;
  return [
    `${title} will run scripts in one tool, codemode. The gateway judges each call inside a script.`,
    "Servers in files that a project shares are left alone.",
    client.cannotAsk &&
      `${title} cannot show the gateway's questions, so most tools run only when "allow" in the gateway's file names them.`,
    client.hasHiddenSwitches &&
      `A server or tool that you switched off in ${title}'s interface will be on. Give it "disabled" or "excludeTools".`,
    ...filesWithServers(client).map((other) => other !== file && `The servers in ${short(other)} are left alone.`),
    commandPath().includes("_npx") &&
      "This copy of codemode is in npx's cache, which npm may clear. Install it, and run setup again.",
  ].filter((line) => line !== false && line !== undefined);
}

export function planIn(target: Target, candidates: Candidate[], writes: Write[]): string {
  const { client, file } = target;
  const verdictOf = ({ name, stays, tools = 0, needsSignIn }: Candidate) => {
    if (needsSignIn) return `stays: it needs a sign-in. Run this again after: ${loginLine(name, [file])}`;
    return stays ? `stays: ${stays}` : `moves, with ${plural(tools, "tool")}`;
  };
  const noteOf = (written: string) => {
    const listed = client.listed?.(process.env).find((each) => each.file === written && written !== file);
    return listed && `to have ${listed.word} in ${listed.path.join(".")}`;
  };
  const isMoving = candidates.some(({ stays }) => !stays);
  return [
    ...table(candidates, verdictOf),
    ...fileList(writes, noteOf),
    ...(isMoving ? [cautions(target).join("\n")] : []),
  ].join("\n\n");
}

const OUR_RESTRICTIONS = ["exposure", "toolExposure", "includeTools", "excludeTools"];

export function planBack({ client }: Target, returns: Return[], writes: Write[]): string {
  const verdictOf = ({ place, entry, stays }: Return) => {
    if (stays) return `stays in ${short(place.gatewayFile)}: ${stays}`;
    const keys = OUR_RESTRICTIONS.filter((key) => key in objectAt(entry));
    return keys.length ? `moves back. Check that ${client.title} honours its ${keys.join(" and ")}` : "moves back";
  };
  return [...table(returns, verdictOf), ...fileList(writes)].join("\n\n");
}
