// Results that say their call failed, until the script looks at them.
import { MAX_REPORTED, type Report, type ResultFailure } from "../protocol.ts";
import { defineProperty, pinned } from "./intrinsics.ts";
import { reportAtEnd, run } from "./run.ts";

const unseen = pinned(new Set<ResultFailure & { label: string }>());

function reportUnseen(report: Partial<Report>): void {
  const all = [...unseen];
  const withEffects = all.filter(({ hasEffects }) => hasEffects).length;
  report.unseen = { some: all.slice(0, MAX_REPORTED), count: all.length, withEffects };
}

export function watchFailure(result: Record<string, unknown>, failure: ResultFailure, label: string): void {
  const entry = { ...failure, label };
  unseen.add(entry);
  reportAtEnd(reportUnseen);
  for (const field of failure.fields.filter((each) => Object.hasOwn(result, each))) {
    let value = result[field];
    defineProperty(result, field, {
      get() {
        if (!run.isPeeking || !(entry.hasEffects || run.printed)) unseen.delete(entry);
        return value;
      },
      set(given) {
        value = given;
      },
    });
  }
}
