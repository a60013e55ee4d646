import { expect, test } from "vitest";
import { asJson, asText, READ_ONLY, range, serverTool } from "../../fixtures/tools.js";
import { inBothHosts, pi, withOptions } from "../support/hosts.js";

const refusal = (text) => asText(text, { isError: true });

/** A tool that gives `errors` in turn, and then works. */
function limited(errors, more) {
  const sent = [];
  const run = () =>
    sent.push(Date.now()) <= errors.length ? refusal(errors[sent.length - 1]) : asJson({ isMade: true });
  return { sent, tool: serverTool("hub", "make", run, more) };
}

inBothHosts("a rate limit", (open) => {
  test.each([
    "429 Too Many Requests. Retry after 0.1 seconds.",
    "Rate limit reached. Please try again in 100ms.",
    '{"error":"ratelimited","retry_after":0.1}',
    "HTTP 429\nRetry-After: 0.1",
    '{"retryAfterMs": 100}',
    '{"retryDelay":"0.1s"}',
    "You have sent too many requests, so nothing was created. Retry after: 100 ms",
  ])("with a stated delay is waited out, and noted: %s", async (text) => {
    const { sent, tool } = limited([text]);
    const { run } = await open({ tools: [tool] });
    expect(await run("return (await tools.hub.make()).isMade")).toSucceedWith(
      "true",
      "Waited out a rate limit of mcp__hub",
    );
    expect(sent[1] - sent[0]).toBeGreaterThanOrEqual(100);
  });

  test.each([
    "429 Too Many Requests",
    "Created 3 of 10 rows, then hit the rate limit. Retry after 1 second.",
    "The order was charged, but the receipt failed. Try again in 1 second.",
    "Rate limit exceeded. Try again in 1h30m.",
    "Inserted 40 rows, then was throttled. Retry after 1 s",
    "Upstream timed out. Try again in 1 second",
  ])("does not send a write again after: %s", async (text) => {
    const { sent, tool } = limited([text]);
    const { run } = await open({ tools: [tool] });
    expect(await run("return (await tools.hub.make()).isError")).toSucceedWith("true");
    expect(sent).toHaveLength(1);
  });

  test("with no delay is retried for a read, until the limit", async () => {
    const { sent, tool } = limited(
      range(9, () => "API rate limit exceeded"),
      READ_ONLY,
    );
    const { run } = await open({ tools: [tool], settings: { limits: { rateLimitWaitMs: 1200 } } });
    expect(await run("return (await tools.hub.make()).isError")).toSucceedWith("true", "rateLimitWaitMs");
    expect(sent).toHaveLength(2);
  });

  test("holds the server's other calls back, and lets none of many starve", async () => {
    const made = [];
    let window = { endsAt: 0, left: 0 };
    const make = serverTool("hub", "make", ({ n }) => {
      if (Date.now() >= window.endsAt) window = { endsAt: Date.now() + 100, left: 10 };
      return window.left-- > 0 ? asJson(made.push(n)) : refusal("Retry after 100 ms");
    });
    const { run } = await open({ tools: [make], settings: { limits: { rateLimitWaitMs: 1500 } } });
    const script = `const all = await Promise.all(Array.from({ length: 150 }, (_, n) => tools.hub.make({ n })));
      return "failed " + all.filter((each) => each.isError).length`;
    expect(await run(script)).toSucceedWith("failed 0");
    expect(made.toSorted((a, b) => a - b)).toEqual(range(150, (n) => n));
  });

  test("ends at the deadline, and the call that waited is sent on resume", async () => {
    const { sent, tool } = limited(["Retry after 2 seconds"]);
    const { run } = await open({ tools: [tool] });
    const script = "return (await tools.hub.make()).isMade";
    expect(await run(withOptions({ timeout_ms: 1000 }, script))).toFailWith(
      "timed out",
      "Never started",
      "is rate limited for 2",
    );
    expect(await run(withOptions({ resume: true }, script))).toSucceedWith("true");
    expect(sent).toHaveLength(2);
  });
});

test("a file's name is not taken for a rate limit", async () => {
  const { run } = await pi({ settings: { limits: { rateLimitWaitMs: 100 } } });
  expect((await run(`await tools.read({ path: "docs/throttling.md" })`)).text).not.toContain("rate limit");
});

test("a command that prints of a rate limit runs once", async () => {
  const { run } = await pi();
  await run(`await tools.bash({ command: "echo row >> db; echo Retry after 0.1 seconds; exit 1" })`);
  expect(await run(`return JSON.stringify(await tools.read({ path: "db" }))`)).toSucceedWith('"row\\n"');
});
