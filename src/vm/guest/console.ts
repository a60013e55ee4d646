import { lent, send } from "./host.ts";
import { install } from "./intrinsics.ts";
import { run } from "./run.ts";
import { allScalar, toPrintable } from "./values.ts";

function write(values: unknown[], stderr?: true): void {
  // Only a string is a format, and a URL or a date would arrive as one.
  if (values.length > 0 && typeof values[0] !== "string") values.unshift("%s");
  send({ type: "console", values: allScalar(values) ? { tree: values, exotic: false } : toPrintable(values), stderr });
  run.printed = true;
}

const log = (...values: unknown[]): void => write(values);
const warn = (...values: unknown[]): void => write(values, true);
const { now } = lent;
const logFirst = (value: unknown): void => log(value);
const group = (...labels: unknown[]) => void (labels.length > 0 && log(...labels));
const startTimes = new Map<string, number>();
const counts = new Map<string, number>();
const logTime = (label = "default"): void =>
  log(`${label}: ${(now() - (startTimes.get(label) ?? now())).toFixed(1)}ms`);

install(globalThis, {
  console: {
    log,
    info: log,
    warn,
    error: warn,
    debug: log,
    trace: log,
    dir: logFirst,
    // Rows as JSON cost a model fewer tokens than a drawn table, and indentation tells it nothing.
    table: logFirst,
    group,
    groupCollapsed: group,
    groupEnd() {},
    clear() {},
    countReset: (label = "default") => void counts.delete(label),
    assert: (holds: unknown, ...values: unknown[]) => void (holds || warn("Assertion failed", ...values)),
    time: (label = "default") => void startTimes.set(label, now()),
    timeLog: logTime,
    timeEnd: logTime,
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
  },
});
