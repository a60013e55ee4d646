// `store`, `keep` and `load`. Values are JSON text. What was read or written stays here, so that a loop does not go to
// the host, and the writes leave with the run's last message.
import type { Report, StoreAnswer } from "../protocol.ts";
import { ask, refuse } from "./host.ts";
import { create, setPrototypeOf } from "./intrinsics.ts";
import { reportAtEnd, run } from "./run.ts";
import { toData } from "./values.ts";

/** After asking for this many keys, a script is sent all the rest. */
const SINGLE_READS = 16;
/** A kept value leaves in parts, as each message is copied twice in the heap. */
const PART_CHARS = 4 * 2 ** 20;

const { parse, stringify } = JSON;
const known: Report["stored"] = create(null);
const written: Report["stored"] = create(null);
let reads = 0;
let chars = 0;
let keptKeys: Record<string, boolean> | undefined;

function stored(key: string, owner: string): string | undefined {
  if (typeof key !== "string") refuse({ what: "key", owner, given: typeof key });
  if (key in known || reads > SINGLE_READS) return known[key];
  const answer = ask<StoreAnswer>({ about: "stored", key: ++reads > SINGLE_READS ? undefined : key });
  if (reads === 1) chars = answer.chars;
  for (const [name, json] of answer.entries) if (!(name in known)) known[name] = json;
  known[key] ??= undefined;
  return known[key];
}

const sizeOf = (key: string, json: string | undefined): number => (json === undefined ? 0 : key.length + json.length);

function reportWrites(report: Partial<Report>): void {
  report.stored = written;
}

export function store(key: string, value: unknown): void {
  const json: string | undefined = stringify(toData(value, "store"));
  const before = stored(key, "store");
  if (json === undefined && before === undefined) return;
  const growth = sizeOf(key, json) - sizeOf(key, before);
  const { storeValueChars, storeTotalChars } = run.settings;
  if (json && json.length > storeValueChars) refuse({ what: "storeValue", hasKeep: run.settings.has.keep });
  if (growth > 0 && chars + growth > storeTotalChars) refuse({ what: "storeTotal" });
  chars += growth;
  known[key] = written[key] = json;
  reportAtEnd(reportWrites);
}

export function keep(key: string, value: unknown): void {
  const json: string = stringify(toData(value, "keep")) ?? "";
  if (stored(key, "keep") !== undefined) refuse({ what: "storedKey", key });
  for (let at = 0; at === 0 || at < json.length; at += PART_CHARS) {
    const part = json.slice(at, at + PART_CHARS);
    ask({ about: "keep", key, part, isFirst: at === 0, isLast: at + PART_CHARS >= json.length });
  }
  if (keptKeys) keptKeys[key] = true;
}

function kept(key: string): string | undefined {
  keptKeys ??= setPrototypeOf(ask({ about: "keptKeys" }), null);
  return keptKeys?.[key] ? ask({ about: "kept", key }) : undefined;
}

export function load(key: string): unknown {
  const json = stored(key, "load") ?? kept(key);
  return json === undefined ? undefined : parse(json);
}
