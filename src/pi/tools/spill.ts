// Reads a command's spilled output back through `bash` itself, so that the hooks which saw the command see every page.
// A hook can only mask what one page holds whole. Pages therefore end at line ends where they can, and each seam is
// checked against a further page that spans it.
import pLimit from "p-limit";
import { continuesCharacter } from "../../base/utf8.ts";
import { quotedPath } from "./quoting.ts";

const PAGE_BYTES = 900_000;
/** How far a cut may move on to reach the end of a line. */
const LINE_REACH_BYTES = 65_536;
const SEAM_BYTES = 8192;
const PAGES_AT_ONCE = 2;
const CUTS_PER_COMMAND = 20;
/** Pi's own cut may split what a hook would mask, so the comparison with it leaves its edges out. */
const EDGE_CHARS = 1000;
const OMISSION = /\n\n\[\.\.\. \d+ bytes omitted \.\.\.\]\n\n/;

export interface Spill {
  path: string;
  /** The start and the end of the output, as the hooks left them. */
  cutOutput: string;
  maxBytes: number;
  tooLarge: Error;
  shell: Record<"ask" | "output", (command: string) => Promise<string>>;
}

function numbersIn(text: string): number[] {
  if (!/^\s*\d[\d\s]*$/.test(text)) throw new Error("its file is gone, or a hook changed the measures of it");
  return text.trim().split(/\s+/).map(Number);
}

/** How far `bytes` go on with a character that began before them. */
const toCharacter = (bytes: number[]): number =>
  Math.max(
    0,
    bytes.findIndex((byte) => !continuesCharacter(byte)),
  );

export async function readSpill({ path, cutOutput, maxBytes, tooLarge, shell }: Spill): Promise<string> {
  const file = quotedPath(path);
  const slice = (start: number, end: number) => `tail -c +${start + 1} ${file} | head -c ${end - start}`;
  const [size = 0] = numbersIn(await shell.ask(`wc -c < ${file}`));
  if (size > maxBytes) throw tooLarge;

  /** For each place, the end of the line there, or in a very long line the end of the character. */
  async function cutsNear(places: number[]): Promise<number[]> {
    const probe = (near: number) =>
      `${slice(near, near + LINE_REACH_BYTES)} | head -n 1 | wc -c || true; ${slice(near, near + 4)} | od -An -tu1 || true`;
    const numbers = numbersIn(await shell.ask(places.map(probe).join("; ")));
    return places.map((near) => {
      const [toLineEnd = 0, ...bytes] = numbers.splice(0, 5);
      return near + (toLineEnd < LINE_REACH_BYTES ? toLineEnd : toCharacter(bytes));
    });
  }

  async function checkSeam(at: number, before = "", after = ""): Promise<void> {
    const across = await shell.output(slice(at - SEAM_BYTES, at + SEAM_BYTES));
    const sides = [
      Buffer.from(before.slice(-SEAM_BYTES)).subarray(-SEAM_BYTES),
      Buffer.from(after.slice(0, SEAM_BYTES)).subarray(0, SEAM_BYTES),
    ];
    if (across === Buffer.concat(sides).toString()) return;
    const apart = (await shell.output(slice(at - SEAM_BYTES, at))) + (await shell.output(slice(at, at + SEAM_BYTES)));
    if (across !== apart) throw new Error("a hook changes text that spans two of its pages");
  }

  const limit = pLimit(PAGES_AT_ONCE);
  const nears: number[] = [];
  for (let near = PAGE_BYTES; near + LINE_REACH_BYTES < size; near += PAGE_BYTES) nears.push(near);
  const cuts: number[] = [];
  while (nears.length > 0) cuts.push(...(await cutsNear(nears.splice(0, CUTS_PER_COMMAND))));
  const pages = await limit.map([0, ...cuts], (start, index) => shell.output(slice(start, cuts[index] ?? size)));
  await limit.map(cuts, (at, index) => checkSeam(at, pages[index], pages[index + 1]));

  // As Pi's decoder does at the start of any output.
  const output = pages.join("").replace(/^\uFEFF/, "");
  const ends = cutOutput.split(OMISSION);
  const [first = "", last = ""] = [ends.at(0), ends.at(-1)];
  if (!output.startsWith(first.slice(0, -EDGE_CHARS)) || !output.endsWith(last.slice(EDGE_CHARS))) {
    throw new Error("a hook treats its pages differently from the command's own result");
  }
  return output;
}
