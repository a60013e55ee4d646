// Runs ripgrep in the shell as Pi's `grep` runs it, and reads its rows.
import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { HelperShell } from "../helper-shell.ts";
import { quoted, quotedPath } from "../quoting.ts";
import { TooLarge } from "../refusals.ts";
import type { Search } from "./listing.ts";

export interface GrepRow {
  path: string;
  line: number;
  text: string;
  isMatch: boolean;
}

const ROW = /^(\d+)([:-])/;
/** Between two files or two groups of lines, and after a file that turned out to be binary. */
const NO_ROW = /^(--)?\r?$|binary file/;
const FAILED = "rg failed";
const LINES_PER_TURN = 20_000;

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true;

/** What the paths in rows start from. */
export const folderOf = ({ root }: Search): string => (isFolder(root) ? root : dirname(root));

export const contextOf = ({ call }: Search): number => Math.max(0, Math.floor(Number(call.args.context ?? 0)));

/** Pi's validation takes the word and the number as well. */
const isOn = (flag: unknown): boolean => ["true", "1"].includes(String(flag));

function commandFor(search: Search, program: string): string {
  const { root, limit, call } = search;
  const { pattern, glob, ignoreCase, literal } = call.args;
  const folder = folderOf(search);
  const words = [
    ...["--no-config", "--color=never", "--hidden", "--line-number", "--with-filename", "--heading", "--null"],
    ...(isOn(ignoreCase) ? ["--ignore-case"] : []),
    ...(isOn(literal) ? ["--fixed-strings"] : []),
    ...(glob ? [`--glob=${String(glob).replace(/^(!?)(\.\/)+/, "$1")}`] : []),
    ...(contextOf(search) > 0 ? [`--context=${contextOf(search)}`] : []),
    ...["--", String(pattern), folder === root ? "." : `./${basename(root)}`],
  ];
  const rg = `cd ${quotedPath(folder)} >/dev/null && ${program} ${words.map(quoted).join(" ")}`;
  const checked = `{ ${rg} || test $? -ne 2 || echo ${FAILED}; }`;
  const mostLines = (limit + 1) * (2 * contextOf(search) + 3);
  return Number.isSafeInteger(mostLines) ? `${checked} | head -n ${mostLines}` : checked;
}

/** Pi counts matches, and ends with the lines after the last one, all as context. */
function upToLimit(rows: GrepRow[], search: Search): GrepRow[] {
  if (search.limit === Infinity) return rows;
  let matches = 0;
  const end = rows.findIndex(({ isMatch }) => isMatch && ++matches >= search.limit) + 1;
  const last = rows[end - 1];
  if (!last) return rows;
  const after = rows
    .slice(end, end + contextOf(search))
    .filter(({ path, line }) => path === last.path && line <= last.line + contextOf(search));
  return [...rows.slice(0, end), ...after.map((row) => ({ ...row, isMatch: false }))];
}

export async function ripgrep(search: Search, shell: HelperShell): Promise<GrepRow[]> {
  const output = await shell.output(commandFor(search, await shell.program("rg")));
  const { limits } = search.call;
  const files = new Map<string, GrepRow[]>();
  let [path, rows] = ["", [] as GrepRow[]];
  let rowChars = 0;
  for (let [at, count] = [0, 1]; at < output.length; count++) {
    if (count % LINES_PER_TURN === 0) await nextTurn();
    const nameEnd = output[at] === "." ? output.indexOf("\0", at) : -1;
    const end = output.indexOf("\n", at) + 1 || output.length + 1;
    const line = output.slice(at, end - 1);
    const [head, number, mark] = ROW.exec(line) ?? [];
    if (head) {
      const text = line.slice(head.length, line.endsWith("\r") ? -1 : undefined);
      // Refused here, as showing the rows to the hooks first would take many seconds.
      rowChars += path.length + line.length;
      if (rowChars > limits.dataBytes && search.limit === Infinity) throw new TooLarge(limits);
      rows.push({ path, line: Number(number), text, isMatch: mark === ":" });
    } else if (nameEnd >= 0 && (nameEnd < end || !NO_ROW.test(line))) {
      path = output.slice(at + 2, nameEnd);
      if (process.platform === "win32") path = path.replaceAll("\\", "/");
      rows = [];
      files.set(path, rows);
      at = nameEnd + 1;
      continue;
    } else if (!NO_ROW.test(line)) {
      throw new Error(line === FAILED ? "rg could not read every file" : "a hook on the shell changed the rows");
    }
    at = end;
  }
  return upToLimit(
    [...files.keys()].sort().flatMap((name) => files.get(name) ?? []),
    search,
  );
}
