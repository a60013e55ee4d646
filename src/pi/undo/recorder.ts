// One script's writes and edits: looks at the file before and after each, and keeps what undo needs.
// It never stops a call. What it cannot keep, it says in the script's result.
import { randomUUID } from "node:crypto";
import type { CallOutcome } from "../../api/extension.ts";
import { type Limits, theLimit } from "../../base/limits.ts";
import { listSome, messageOf } from "../../base/text.ts";
import type { ScriptFacts } from "../../extensions/codemode/calls/knowledge.ts";
import type { RowFacts } from "../../extensions/codemode/details.ts";
import { Archive, type Change } from "./archive.ts";
import { diffOf } from "./diff.ts";
import { missingFoldersOf, type Snapshot, snapshotOf, versionOf } from "./disk.ts";

/** The block that a copy is rounded up to, and its lines in the log. */
const OVERHEAD_BYTES = 5120;
const NAMED_FILES = 20;
/** What an edit will leave. No file has this version, so one that a crash caught in mid-edit is named and left. */
const UNFORESEEN = "?";

export interface FileCall {
  /** Where the call lands, and how the script named that. */
  path: string;
  name: string;
  /** What a `write` puts there. */
  content: string | undefined;
  /** Pi's own tools work on this disk. An extension's may work on another, which shows only afterwards. */
  isKnownLocal: boolean;
  execute(): Promise<CallOutcome>;
}

export class Recorder {
  readonly #log = randomUUID();
  readonly #changes = new Map<string, Change>();
  /** The files that cannot be undone, by the reason. */
  readonly #lost = new Map<string, Set<string>>();
  readonly #script: ScriptFacts;
  readonly #limits: Limits;
  readonly #archive: Archive;
  #onStart: ((log: string) => void) | undefined;
  #copiedBytes = 0;

  /** `onStart` gets the name of the log before its first line. */
  constructor(script: ScriptFacts, limits: Limits, onStart: (log: string) => void) {
    this.#script = script;
    this.#limits = limits;
    this.#archive = new Archive(limits.undoBytes);
    this.#onStart = onStart;
  }

  /** Calls on one file must come one at a time. */
  async record(call: FileCall): Promise<{ outcome: CallOutcome; facts: RowFacts }> {
    const { path, name, content } = call;
    const look = () => snapshotOf(path, this.#limits).catch(messageOf);
    const before = await look();
    const written = content === undefined ? UNFORESEEN : await versionOf(Buffer.from(content));
    const known = this.#changes.get(path);
    const folders = known?.folders ?? (typeof before === "object" && !before.version ? missingFoldersOf(path) : []);
    const untouched = known ?? { path, before: null, after: [null], folders };
    const begin = () => this.#begin(known, untouched, before);
    const early = call.isKnownLocal ? await begin() : undefined;
    // Should the process die now, the file is either as it was or as this write leaves it.
    if (early) this.#append({ ...early, after: [...early.after, written] });

    const outcome = await call.execute();
    const after = outcome.isError && outcome.durationMs === undefined ? before : await look();
    const [from, to] = [before, after].map((each) => (typeof each === "string" ? undefined : each.version));
    if (from === to && (outcome.isError || to === written)) {
      if (early) this.#append(untouched);
      return { outcome, facts: outcome.isError ? {} : { path: undefined, lines: { added: 0, removed: 0 } } };
    }

    const isElsewhere = from === to && to !== undefined;
    const change: Change = isElsewhere
      ? { ...untouched, problem: "not written on this machine's disk" }
      : { ...(early ?? (await begin())), after: [to ?? null] };
    if (typeof after === "string") change.problem ??= after;
    this.#append(change);
    this.#changes.set(path, change);
    if (change.problem) this.#tell(name, change.problem);
    const hasDiff = content !== undefined && !isElsewhere && typeof before === "object" && typeof after === "object";
    return {
      outcome,
      facts: { canUndo: !change.problem, ...(hasDiff && diffOf(before.bytes, after.bytes)) },
    };
  }

  /** The file's change as it stands before a call. The first call on a file takes its copy. */
  async #begin(known: Change | undefined, untouched: Change, before: Snapshot | string): Promise<Change> {
    if (known?.problem) return known;
    if (typeof before === "string") return { ...untouched, problem: before };
    const { version, bytes } = before;
    if (known)
      return known.after.includes(version)
        ? known
        : { ...known, problem: "also changed by something else while the script ran" };
    const change = { ...untouched, before: version, after: [version] };
    if (version === null) return change;
    const cost = bytes.length + OVERHEAD_BYTES;
    if (this.#copiedBytes + cost > this.#limits.undoBytes)
      return { ...change, problem: `the script's copies are over ${theLimit(this.#limits, "undoBytes", "bytes")}` };
    this.#copiedBytes += cost;
    return this.#archive.saveCopy(version, bytes).then(
      () => change,
      (error) => ({ ...change, problem: unsaved(error) }),
    );
  }

  #append(change: Change): void {
    try {
      this.#onStart?.(this.#log);
      this.#onStart = undefined;
      this.#archive.append(this.#log, change);
    } catch (error) {
      change.problem ??= unsaved(error);
    }
  }

  #tell(name: string, problem: string): void {
    const names = (this.#lost.get(problem) ?? new Set<string>()).add(name);
    this.#lost.set(problem, names);
    this.#script.note(`${listSome([...names], NAMED_FILES)} cannot be undone: ${problem}.`, `undo ${problem}`);
  }
}

const unsaved = (error: unknown): string =>
  `no copy could be saved: ${(error as NodeJS.ErrnoException).code ?? messageOf(error)}`;
