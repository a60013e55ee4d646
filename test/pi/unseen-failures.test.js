// A call with effects that failed in its result is reported unless the script looked.
import { expect, test } from "vitest";
import { pi } from "../support/hosts.js";

const FAILING = `tools.bash({ command: "echo no; exit 3" })`;

test.each([
  [`await ${FAILING}; return "pushed"`, 1],
  [`await ${FAILING}`, 1],
  [`text("pushing"); await ${FAILING}`, 1],
  [`text("pushing"); await Promise.all([${FAILING}, ${FAILING}])`, 2],
  [`return await ${FAILING}`, undefined],
  [`text(await ${FAILING})`, undefined],
  [`(await ${FAILING}).exit_code`, undefined],
  [`[1].map(async () => text((await ${FAILING}).output))`, undefined],
])("%s leaves %s unseen", async (script, unseen) => {
  const result = await (await pi()).run(script);
  expect([result.details.unseenFailures, result.text.includes("never checked")]).toEqual([unseen, !!unseen]);
});
