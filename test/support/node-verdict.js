// A worker that runs each script it is sent in Node itself, and answers with what it printed and what it left unhandled.
import { setImmediate as turn } from "node:timers/promises";
import { parentPort } from "node:worker_threads";

const AsyncFunction = (async () => {}).constructor;
const unhandled = new Set();
process.on("unhandledRejection", (_reason, promise) => unhandled.add(promise));
process.on("rejectionHandled", (promise) => unhandled.delete(promise));

const tools = {
  ok: () => new Promise((resolve) => setImmediate(resolve, "ok")),
  fail: () => new Promise((_, reject) => setImmediate(reject, new Error("tool failed"))),
};

parentPort.on("message", async (script) => {
  const printed = [];
  unhandled.clear();
  await AsyncFunction("tools", "text", script)(tools, (value) => void printed.push(String(value)));
  await turn();
  parentPort.postMessage({ printed, ok: unhandled.size === 0 });
});
