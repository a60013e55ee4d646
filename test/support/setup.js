import * as fc from "fast-check";
import { afterAll, expect } from "vitest";
import { removeScratch, scratch } from "../../fixtures/scratch.js";

// Property tests are seeded and quick. FUZZ_SECONDS runs each for that long instead, on a new seed.
const seconds = Number(process.env.FUZZ_SECONDS);
fc.configureGlobal(seconds ? { numRuns: Infinity } : { seed: 20270102 });
if (seconds) fc.installGlobalPlugin(fc.interruptAfterTimeLimit(1000 * seconds));

process.env.XDG_STATE_HOME = scratch();
afterAll(removeScratch);

const has = (text, part) => (part instanceof RegExp ? part.test(text) : text.includes(part));

const ending =
  (isError) =>
  (result, ...parts) => {
    const missing = parts.filter((part) => !has(result.text, part));
    return {
      pass: !!result.isError === isError && missing.length === 0,
      message: () =>
        `expected ${isError ? "a failure" : "success"} with [${missing.join(", ")}], got:\n${result.text.slice(0, 2000)}`,
    };
  };

expect.extend({ toSucceedWith: ending(false), toFailWith: ending(true) });
