// The state of the one script that this VM will ever run: the worker restores the VM's memory before the next.
import type { Ending, Report, RunSettings } from "../protocol.ts";
import { end } from "./host.ts";
import { pinned } from "./intrinsics.ts";

export const run = {
  settings: undefined as unknown as RunSettings,
  /** Whether the script has put anything in the output. */
  printed: false,
};

type Reporter = (report: Partial<Report>) => void;

let reporters: Set<Reporter> | undefined;

/** Lets a module add what it has noticed to the run's last message. */
export function reportAtEnd(reporter: Reporter): void {
  reporters ??= pinned(new Set());
  reporters.add(reporter);
}

export function finish(ending: Ending): void {
  const report = reporters && {};
  reporters?.forEach((reporter) => void reporter(report as Report));
  end({ type: "end", ending, report });
}

/** Ends the run from inside the script. What the script does after catching this has no effect. */
export function halt(ending: Ending): never {
  finish(ending);
  throw new Error("The script has ended");
}
