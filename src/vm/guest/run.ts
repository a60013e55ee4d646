// The state of the one script that this VM will ever run: the worker restores the VM's memory before the next.
import type { Ending, Report, RunSettings } from "../protocol.ts";
import { end } from "./host.ts";
import { NativeError, pinned } from "./intrinsics.ts";
import { firstUnhandled } from "./promises.ts";

const { stringify } = JSON;

export const run = {
  settings: undefined as unknown as RunSettings,
  /** Whether the script has put anything in the output. */
  printed: false,
  /** Whether it is the guest that reads a value now, for a result that the script did not ask to have printed. */
  isPeeking: false,
};

type Reporter = (report: Partial<Report>) => void;

const reporters = pinned(new Set<Reporter>());

/** Lets a module add what it has noticed to the run's last message. */
export function reportAtEnd(reporter: Reporter): void {
  reporters.add(reporter);
}

export function failure(how: "threw" | "unhandled", thrown: unknown): Ending {
  try {
    if (!(thrown instanceof NativeError)) {
      const message = typeof thrown === "object" ? stringify(thrown) : String(thrown);
      return { how, error: { message, stack: "", causes: [] } };
    }
    const { name, message, stack, cause } = thrown;
    const causes = (thrown instanceof AggregateError ? thrown.errors.slice(0, 3) : cause ? [cause] : []).map(String);
    return { how, error: { name: String(name), message: String(message), stack: String(stack), causes } };
  } catch {
    return { how, error: { stack: "", causes: [] } };
  }
}

export function unlessUnhandled(ending: Ending): Ending {
  const found = firstUnhandled();
  return found ? failure("unhandled", found.error) : ending;
}

export function finish(ending: Ending): void {
  const report = {};
  reporters.forEach((reporter) => void reporter(report));
  end({ type: "end", ending, report });
}

/** Ends the run from inside the script. What the script does after catching this has no effect. */
export function halt(ending: Ending): never {
  finish(ending);
  throw new Error("The script has ended");
}
