// A script that resumes holds what files said before the failure. It must not put that over newer work.
// What it sees of the disk here decides only whether to stop, and reaches neither the script nor the model.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ToolSpec } from "../../../api/tool.ts";
import type { JsonObject } from "../../../base/json.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import { valueIn } from "../../../vm/reply.ts";
import { type Fetched, hasEffects, type ToolKnowledge } from "../calls/knowledge.ts";
import type { Entry } from "./entry.ts";
import { GO_ON_ADVICE } from "./texts.ts";

/** A file's time may be this much behind the real one. */
export const FILE_CLOCK_MS = 10;
/** A longer argument is content, and no path or command. */
const MAX_SCANNED_CHARS = 2000;

type Span = Entry["span"];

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

export class StaleFileGuard {
  readonly #knowledge: ToolKnowledge;
  readonly #cwd: string;
  /** When the failed scripts' own effects ran, and since when this one's commands have. */
  readonly #ownSpans: Span[];
  /** The files whose `read` was reused. */
  readonly #sightings = new Map<string, Sighting>();
  /** The paths that reused calls named, each with the time of the call. */
  readonly #named = new Map<string, number>();
  /** The paths that this script has seen as they are now. */
  readonly #current = new Set<string>();
  #firstReusedAt = Infinity;

  constructor(knowledge: ToolKnowledge, cwd: string, effects: Entry[]) {
    this.#knowledge = knowledge;
    this.#cwd = cwd;
    this.#ownSpans = effects.map(({ span }) => span);
  }

  noteReused(tool: ToolSpec, args: JsonObject, { span: [from], reply }: Entry): void {
    const file = this.#fileOf(tool, args);
    if (file && !("written" in file) && reply)
      this.#sightings.set(file.path, { reader: tool, args, expected: valueIn(reply) });
    else this.noteDone(tool, args, undefined, false);
    // Any other call may have looked at any file.
    if (!file) this.#firstReusedAt = Math.min(this.#firstReusedAt, from);
    for (const path of file ? [file.path] : this.#pathsIn(args)) this.#named.set(path, this.#named.get(path) ?? from);
  }

  noteDone(tool: ToolSpec, args: JsonObject, value: unknown, isNew = true): void {
    const file = this.#fileOf(tool, args);
    if (!file) return;
    if (isNew) this.#current.add(file.path);
    const known = this.#sightings.get(file.path);
    if (!known) return;
    const isWrite = "written" in file;
    this.#sightings.set(
      file.path,
      isWrite
        ? { ...known, args: { path: file.path }, expected: file.written }
        : { reader: tool, args, expected: value },
    );
  }

  async checkBeforeCall(
    tool: ToolSpec,
    args: JsonObject,
    read: (tool: ToolSpec, args: JsonObject) => Promise<Fetched>,
  ): Promise<void> {
    if (!hasEffects(tool)) return;
    const file = this.#fileOf(tool, args);
    for (const path of file ? [file.path] : this.#pathsIn(args)) {
      const sighting = this.#sightings.get(path);
      const since = Math.min(this.#named.get(path) ?? Infinity, file ? this.#firstReusedAt : Infinity);
      const isSuspect = (file && sighting) || (!this.#current.has(path) && this.#changedOutside(path, since));
      if (!isSuspect) continue;
      const now = await (sighting && read(sighting.reader, sighting.args).then(({ value }) => value, String));
      if (!sighting || !isDeepStrictEqual(now, sighting.expected)) {
        throw new FatalCallError(
          `Cannot resume: ${path} has changed since the failed script ran, so ${tool.name} was not sent. ${GO_ON_ADVICE}`,
        );
      }
      this.#sightings.delete(path);
      this.#current.add(path);
    }
    if (!file && this.#ownSpans.at(-1)?.[1] !== Infinity) this.#ownSpans.push([Date.now() + FILE_CLOCK_MS, Infinity]);
  }

  #changedOutside(path: string, since: number): boolean {
    const at = since === Infinity ? undefined : changedAt(path);
    if (at === undefined || at < since) return false;
    return !this.#ownSpans.some(([from, to]) => from - FILE_CLOCK_MS <= at && at <= to + 1);
  }

  #fileOf(tool: ToolSpec, args: JsonObject) {
    return this.#knowledge.fileOf?.(tool.name, args, this.#cwd);
  }

  /** Whatever could be a path: each short argument, and each word of it. */
  #pathsIn(args: JsonObject): Set<string> {
    const texts = Object.values(args)
      .flat()
      .filter((value): value is string => typeof value === "string" && value.length <= MAX_SCANNED_CHARS);
    return new Set(
      texts.flatMap((text) => [text, ...text.split(/[\s"'`;|&<>()=]+/)]).map((word) => resolve(this.#cwd, word)),
    );
  }
}
