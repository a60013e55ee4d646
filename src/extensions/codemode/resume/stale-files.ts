// A resumed script may hold a file's text from before the failure. It must not write that over a newer file.
import { isDeepStrictEqual } from "node:util";
import type { ToolSpec } from "../../../api/tool.ts";
import type { JsonObject } from "../../../base/json.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import type { Fetched, ToolKnowledge } from "../calls/knowledge.ts";

interface Sighting {
  reader: ToolSpec;
  args: JsonObject;
  /** What that read should give now: what the script last saw or wrote. */
  expected: unknown;
}

export class StaleFileGuard {
  readonly #suspects = new Map<string, Sighting>();
  readonly #fileOf: (name: string, args: JsonObject) => ReturnType<NonNullable<ToolKnowledge["fileOf"]>>;

  constructor(knowledge: ToolKnowledge, cwd: string) {
    this.#fileOf = (name, args) => knowledge.fileOf?.(name, args, cwd);
  }

  noteCall(tool: ToolSpec, args: JsonObject, isReused: boolean, value: () => unknown): void {
    const file = this.#fileOf(tool.name, args);
    const known = file && this.#suspects.get(file.path);
    if (!file) return;
    if (!("written" in file)) {
      if (isReused || known) this.#suspects.set(file.path, { reader: tool, args, expected: value() });
    } else if (known) {
      this.#suspects.set(file.path, { reader: known.reader, args: { path: file.path }, expected: file.written });
    }
  }

  async checkBeforeCall(
    tool: ToolSpec,
    args: JsonObject,
    read: (tool: ToolSpec, args: JsonObject) => Promise<Fetched>,
  ): Promise<void> {
    const file = this.#fileOf(tool.name, args);
    const sighting = file && "written" in file && this.#suspects.get(file.path);
    if (!file || !sighting) return;
    const current = await read(sighting.reader, sighting.args).then(({ value }) => value, String);
    if (!isDeepStrictEqual(current, sighting.expected)) {
      throw new FatalCallError(
        `Cannot resume: ${file.path} changed after the failed script read it, so it was not written. Send a script for the rest without the resume option.`,
      );
    }
    this.#suspects.delete(file.path);
  }
}
