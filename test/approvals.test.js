// Approvals as an embedder meets them. test/cli/approvals.test.js has them through real clients.
import { expect, test, vi } from "vitest";
import { tool } from "../fixtures/tools.js";
import { core, withOptions } from "./support/hosts.js";

const THREE = "await Promise.allSettled([1, 2, 3].map((n) => tools.save({ n })))";

test("an approver that does not gather is asked about each call, and its yes covers no other", async () => {
  const save = tool("save");
  const { run } = await core({ tools: [save], allow: [] });
  await run(THREE, { approver: async ({ args }) => (args.n === 1 ? "once" : "refuse") });
  expect(save.calls).toHaveLength(1);
});

test("a question that is never answered holds up no other script, and its call counts as never started", async () => {
  const save = tool("save");
  const { run } = await core({ tools: [save], allow: [] });
  const [silent, stop] = [vi.fn(() => new Promise(() => {})), new AbortController()];
  const stuck = run("await tools.save()", { approver: silent, signal: stop.signal });
  await vi.waitUntil(() => silent.mock.calls.length > 0, 10_000);
  expect(await run("await tools.save()", { approver: async () => "once" })).toSucceedWith();
  stop.abort();
  expect(await stuck).toFailWith("No call with effects ran");
  expect(save.calls).toHaveLength(1);
});

test("read-only in allow covers the tools marked so, and configure changes it for a living host", async () => {
  const tools = [tool("look", () => "seen", { annotations: { readOnlyHint: true } }), tool("save")];
  const { run, host } = await core({ tools, allow: ["Read-Only"] });
  expect(await run("return tools.look()")).toSucceedWith("seen");
  expect(await run("return tools.save()")).toFailWith("needs a grant");
  host.configure({ allow: ["save"] });
  expect(await run("return tools.look()")).toFailWith("needs a grant");
  expect(await run("return tools.save()")).toSucceedWith();
});

test("a call that worked is not sent again after a result hook has failed", async () => {
  const save = tool("save");
  const { run } = await core({
    tools: [save],
    extend: (host) =>
      host.on("tool_result", ({ toolName }) => toolName === "save" && Promise.reject(new Error("broken"))),
  });
  expect(await run("await tools.save()")).toFailWith("broken", "may have");
  await run(withOptions({ resume: true }, "await tools.save()"));
  expect(save.calls).toHaveLength(1);
});
