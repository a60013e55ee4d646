// Shows a line to a tool's hooks in pieces that the tool does not cut, and joins what they leave.
// A hook can only mask what one piece holds whole, so a cut stands only where it changes nothing that the hooks do.
import { continuesCharacter } from "../../base/utf8.ts";

const PIECE_BYTES = 50_000;
/** How much is looked at on each side of a cut. */
const SEAM_BYTES = 16_384;
/** How far a cut moves back when it splits something. Uneven, so that repeating text does not defeat it. */
const RETREATS = [0, 1009, 2503, 4999, 9001, 15_013];
/** Stands for the rest of the line. A mask that takes it would have gone on past the cut. */
const MORE = "more";

/** `show` gives a text as the tool and its hooks do. */
export async function throughHooks(line: string, show: (text: string) => Promise<string>): Promise<string> {
  const bytes = Buffer.from(line);
  const whole = (near: number) => {
    let at = Math.min(near, bytes.length);
    while (continuesCharacter(bytes[at])) at--;
    return at;
  };
  const shown = (start: number, end: number) => show(bytes.toString("utf8", start, end));

  async function isSafeCut(start: number, at: number): Promise<boolean> {
    const [from, to] = [whole(at - SEAM_BYTES), whole(at + SEAM_BYTES)];
    const across = await shown(from, to);
    const isUntouched = across === bytes.toString("utf8", from, to);
    if (!isUntouched && across !== (await shown(from, at)) + (await shown(at, to))) return false;
    return (await show(bytes.toString("utf8", start, at) + MORE)).endsWith(MORE);
  }

  async function cutAfter(start: number): Promise<number> {
    if (bytes.length - start <= PIECE_BYTES) return bytes.length;
    for (const retreat of RETREATS) {
      const at = whole(start + PIECE_BYTES - retreat);
      if (await isSafeCut(start, at)) return at;
    }
    throw new Error("a hook changes more of it than one piece holds");
  }

  const pieces: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = await cutAfter(start);
    pieces.push(await shown(start, end));
    start = end;
  }
  return pieces.join("");
}
