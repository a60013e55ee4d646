// No effect happens twice, whatever goes wrong with a call.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { READ_ONLY, tool } from "../../fixtures/tools.js";
import { inBothHosts, pi, withOptions } from "../support/hosts.js";
import { runs } from "../support/runs.js";

const resumed = (script) => withOptions({ resume: true }, script);

/** What can become of a payment: whether it is made, and how its call then ends. */
const FAULTS = {
  none: { pays: true, answer: () => "paid" },
  refusal: { pays: false, answer: () => Promise.reject(new Error("Card declined")) },
  timeout: { pays: true, answer: () => Promise.reject(new Error("MCP request timed out after 1000ms")) },
  lostAfter: { pays: true, answer: () => Promise.reject(new Error("MCP connection closed")) },
  lostBefore: { pays: false, answer: () => Promise.reject(new Error("read ECONNRESET")) },
  cancel: {
    pays: true,
    answer: (signal, abort) =>
      new Promise((_, reject) => {
        signal.addEventListener("abort", () => reject(new Error("stopped")));
        void abort();
      }),
  },
};

inBothHosts("an effect", (open) => {
  test("never happens twice over a chain of failed and resumed scripts, and a success leaves none out in silence", async () => {
    let world;
    const pay = tool("pay", ({ id }, signal) => {
      const fault = FAULTS[world.faults.shift() ?? "none"];
      if (fault.pays) world.paid.push(id);
      return fault.answer(signal, session.abort);
    });
    const session = await open({ tools: [pay, tool("note"), tool("look", () => String(Math.random()), READ_ONLY)] });
    const step = fc.record({
      isCaught: fc.boolean(),
      isPair: fc.boolean(),
      extra: fc.constantFrom(
        "",
        "at: Date.now()",
        "at: new Date().toISOString()",
        "n: Math.random()",
        "seen: await tools.look()",
      ),
    });
    const attempt = fc.record({
      stop: fc.nat(6),
      between: fc.constantFrom("", "", "", "null.x", "await tools.look(); null.x", "await tools.note(); null.x"),
    });
    let firstId = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.array(step, { minLength: 1, maxLength: 5 }),
        fc.array(attempt, { minLength: 1, maxLength: 4 }),
        fc.array(fc.constantFrom("none", "none", ...Object.keys(FAULTS)), { maxLength: 8 }),
        async (steps, attempts, faults) => {
          world = { faults: [...faults], paid: [] };
          const ids = [];
          const lines = steps.map(({ isCaught, isPair, extra }) => {
            const call = () => `tools.pay({ id: ${ids[ids.push(++firstId) - 1]}, ${extra} })`;
            const calls = isPair ? `Promise.all([${call()}, ${call()}])` : call();
            return isCaught ? `try { await ${calls} } catch (error) { text("caught") }` : `await ${calls};`;
          });
          for (const [index, { stop, between }] of attempts.entries()) {
            const script = lines.toSpliced(stop, 0, "null.x;").join("\n");
            await session.run(index === 0 ? script : resumed(script));
            if (between) await session.run(between);
          }
          world.faults = [];
          const last = await session.run(resumed(lines.join("\n")));
          expect(world.paid).toEqual([...new Set(world.paid)]);
          if (!last.isError && !last.text.includes("caught")) expect(world.paid.toSorted()).toEqual(ids.toSorted());
          await session.run(resumed("1"));
        },
      ),
      runs(60),
    );
  });

  test("whose arguments hold the time is reused, and one that holds a random value stops the script", async () => {
    const send = tool("send");
    const { run } = await open({ tools: [send] });
    const timed =
      "for (const to of [1, 2]) await tools.send({ to, at: Date.now(), text: 'at ' + new Date().toISOString() });";
    await run(`${timed} await sleep(5); null.x`);
    expect(await run(resumed(`${timed} await tools.send({ to: 3, at: Date.now() })`))).toSucceedWith("Reused 2 calls");
    await run("await tools.send({ id: crypto.randomUUID() }); null.x");
    expect(await run(resumed("await tools.send({ id: crypto.randomUUID() })"))).toFailWith("Cannot resume at send");
    expect(send.calls).toHaveLength(4);
  });

  test("of an old failure does not stand in the way of resuming a later one", async () => {
    const { run } = await open({ tools: [tool("look", undefined, READ_ONLY), tool("old"), tool("young")] });
    await run("await tools.look(); await tools.old(); null.x");
    await run("await tools.young({ n: 1 }); null.x");
    expect(
      await run(resumed("await tools.young({ n: 1 }); await tools.look(); await tools.young({ n: 2 })")),
    ).toSucceedWith("Reused 1 call");
  });

  test("is not repeated after its records passed their limit and another script failed", async () => {
    const big = tool("big", () => "x".repeat(9000));
    const { run } = await open({ tools: [big, tool("note")], settings: { limits: { resumeBytes: 8000 } } });
    await run("await tools.big(); null.x");
    await run("await tools.note(); null.x");
    expect(await run(resumed("await tools.big()"))).toFailWith("Cannot resume");
    expect(big.calls).toHaveLength(1);
  });

  test("that a hook was still holding back when the script ended is sent on resume", async () => {
    let isHeld = true;
    const send = tool("send");
    const hold = (event, context) => {
      const { signal } = event.signal ? event : context;
      if (event.toolName !== "send" || !isHeld) return undefined;
      return new Promise((resolve) => {
        signal.addEventListener("abort", () => resolve());
        void session.abort();
      });
    };
    const session = await open({ tools: [send], extend: (api) => api.on("tool_call", hold) });
    expect(await session.run("await tools.send()")).toFailWith("Never started: send");
    isHeld = false;
    expect(await session.run(resumed("await tools.send()"))).toSucceedWith();
    expect(send.calls).toHaveLength(1);
  });
});

test("a command that prints of a timeout and exits with a code is run again", async () => {
  const { run } = await pi();
  const script = `const { exit_code } = await tools.bash({ command: "echo timed out; test -e flag || { touch flag; exit 1; }" }); if (exit_code) null.x`;
  await run(script);
  expect(await run(resumed(script))).toSucceedWith();
});
