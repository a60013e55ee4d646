// What an undo says. The model and the person get the same text, and only the person is told where copies are.
import { count, listSome, plural } from "../../base/text.ts";
import { nameOf } from "../file-names.ts";
import type { Restored } from "./restore.ts";

const NAMED_FILES = 50;

export function reportOf(results: Restored[], cwd: string): string {
  if (results.length === 0) return "/codemode undo changed nothing: there are no copies of that script's files.";
  const line = (label: string, files: Restored[], most: number) => {
    const names = files.map(({ path }) => nameOf(path, cwd));
    return names.length > 0 ? [`${label}: ${listSome(names, most)}`] : [];
  };
  const having = (wanted: Restored["result"]) => results.filter(({ result }) => result === wanted);
  const undone = having("restored").length + having("removed").length;
  return [
    `/codemode undo took back ${undone < results.length ? `${count(undone)} of ` : ""}the ${plural(results.length, "file")} that a script changed.`,
    ...line("Restored", having("restored"), NAMED_FILES),
    ...line("Removed", having("removed"), NAMED_FILES),
    ...line("Already as before", having("unchanged"), NAMED_FILES),
    ...Map.groupBy(having("left"), ({ reason }) => reason)
      .entries()
      .flatMap(([reason, files]) => line(`Left alone, ${reason}`, files, Infinity)),
    "Commands and MCP calls are not undone.",
  ].join("\n");
}

export const copiesLeft = (results: Restored[], cwd: string): string =>
  results.flatMap(({ path, copy }) => (copy ? `The earlier ${nameOf(path, cwd)} is at ${copy}` : [])).join("\n");
