// A script that resumes holds what files said before the failure. It must not put that over newer work.
// What it sees of the disk here decides only whether to stop, and reaches neither the script nor the model.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ToolSpec } from "../../../api/tool.ts";
import type { JsonObject } from "../../../base/json.ts";
import { followed } from "../../../base/real-path.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import { valueIn } from "../../../vm/reply.ts";
import { type Fetched, hasEffects, type ToolKnowledge } from "../calls/knowledge.ts";
import type { Entry } from "./entry.ts";
import { namedPaths } from "./named-paths.ts";
import { GO_ON_ADVICE } from "./texts.ts";

/** A file's time may be this much behind the real one. */
export const FILE_CLOCK_MS = 10;
const WHOLE = "{}";

type Span = Entry["span"];
type Read = (tool: ToolSpec, args: JsonObject) => Promise<Fetched>;

interface Sighting {
  reader: ToolSpec;
  args: JsonObject;
  /** What that read should give now: what the script last saw or wrote. */
  expected: unknown;
}

function changedAt(path: string): number | undefined {
  try {
    const about = statSync(path, { throwIfNoEntry: false });
    return about?.isFile() ? about.ctimeMs : undefined;
  } catch {
    return undefined;
  }
}

/** Which part of a file a read asks for. */
const partOf = ({ path: _, ...rest }: JsonObject): string => JSON.stringify(rest);

export class StaleFileGuard {
  readonly #knowledge: ToolKnowledge;
  readonly #cwd: string;
  /** When the failed scripts' own effects ran, and since when this one's commands have. */
  readonly #ownSpans: Span[];
  /** The files whose `read` was reused, and each part of them that was read. */
  readonly #sightings = new Map<string, Map<string, Sighting>>();
  /** The paths that reused calls named, each with the time of the call. */
  readonly #named = new Map<string, number>();
  /** The paths that this script has seen as they are now. */
  readonly #current = new Set<string>();
  #firstReusedAt = Infinity;

  constructor(knowledge: ToolKnowledge, cwd: string, ownSpans: Span[]) {
    this.#knowledge = knowledge;
    this.#cwd = cwd;
    this.#ownSpans = [...ownSpans];
  }

  noteReused(tool: ToolSpec, args: JsonObject, { span: [from], reply }: Entry): void {
    const file = this.#fileOf(tool, args);
    for (const path of file ? [file.path] : this.#resolved(namedPaths(args).named))
      if (!this.#named.has(path)) this.#named.set(path, from);
    // Any other call may have looked at any file.
    if (!file) this.#firstReusedAt = Math.min(this.#firstReusedAt, from);
    else if ("written" in file) this.#noteWritten(file.path, file.written);
    else if (reply) this.#noteRead(file.path, { reader: tool, args, expected: valueIn(reply) });
  }

  noteDone(tool: ToolSpec, args: JsonObject, value: unknown): void {
    const file = this.#fileOf(tool, args);
    if (!file) return;
    if ("written" in file || partOf(args) === WHOLE) this.#current.add(file.path);
    if ("written" in file) this.#noteWritten(file.path, file.written);
    else if (this.#sightings.has(file.path)) this.#noteRead(file.path, { reader: tool, args, expected: value });
  }

  async checkBeforeCall(tool: ToolSpec, args: JsonObject, read: Read): Promise<void> {
    if (!hasEffects(tool)) return;
    const file = this.#fileOf(tool, args);
    const words = file ? { named: [file.path], replaced: [file.path] } : namedPaths(args);
    const replaced = this.#resolved(words.replaced);
    for (const named of this.#resolved(words.named)) {
      if (!file && changedAt(named) === undefined) continue;
      const path = followed(named);
      const namedAt = [named, path].map((each) => this.#named.get(each) ?? Infinity);
      const since = Math.min(...namedAt, replaced.has(named) ? this.#firstReusedAt : Infinity);
      const hasChanged = !this.#current.has(path) && this.#changedOutside(path, since);
      if (!hasChanged && !(file && this.#sightings.has(path))) continue;
      if (!(await this.#isAsSeen(path, hasChanged, read))) {
        throw new FatalCallError(
          `Cannot resume: ${path} has changed since the failed script ran, so ${tool.name} was not sent. ${GO_ON_ADVICE}`,
        );
      }
      this.#sightings.delete(path);
      this.#current.add(path);
    }
    if (!file && this.#ownSpans.at(-1)?.[1] !== Infinity) this.#ownSpans.push([Date.now() + FILE_CLOCK_MS, Infinity]);
  }

  /** Parts that are as they were do not speak for the rest of a file that has changed. */
  async #isAsSeen(path: string, hasChanged: boolean, read: Read): Promise<boolean> {
    const parts = this.#sightings.get(path);
    if (!parts || (hasChanged && !parts.has(WHOLE))) return false;
    for (const { reader, args, expected } of parts.values())
      if (!isDeepStrictEqual(await read(reader, args).then(({ value }) => value, String), expected)) return false;
    return true;
  }

  #noteRead(path: string, sighting: Sighting): void {
    const part = partOf(sighting.args);
    const others = part === WHOLE ? undefined : this.#sightings.get(path);
    this.#sightings.set(path, (others ?? new Map()).set(part, sighting));
  }

  #noteWritten(path: string, expected: unknown): void {
    const [earlier] = this.#sightings.get(path)?.values() ?? [];
    if (earlier) this.#noteRead(path, { ...earlier, args: { path: earlier.args.path }, expected });
  }

  #changedOutside(path: string, since: number): boolean {
    const at = since === Infinity ? undefined : changedAt(path);
    if (at === undefined || at < since) return false;
    return !this.#ownSpans.some(([from, to]) => from - FILE_CLOCK_MS <= at && at <= to + 1);
  }

  #fileOf(tool: ToolSpec, args: JsonObject) {
    const file = this.#knowledge.fileOf?.(tool.name, args, this.#cwd);
    return file && { ...file, path: followed(file.path) };
  }

  #resolved(words: Iterable<string>): Set<string> {
    return new Set(Array.from(words, (word) => resolve(this.#cwd, word)));
  }
}
