// Shows a script its functions as it wrote them. It may send one as text to a tool, where the hooks do not exist.
import { originalOf } from "../hooks.ts";
import { install, installGetter, sourceOf } from "./intrinsics.ts";

const [PlainFunction, AsyncFunction] = [Function, (async () => {}).constructor];
const wasAsync = (value: unknown): boolean => typeof value === "function" && originalOf(sourceOf(value)).wasAsync;

install(Function.prototype, {
  toString(this: unknown) {
    return originalOf(sourceOf(this)).text;
  },
});
installGetter(Function.prototype, "constructor", function (this: unknown) {
  return wasAsync(this) ? AsyncFunction : PlainFunction;
});
installGetter(Function.prototype, Symbol.toStringTag, function (this: unknown) {
  return wasAsync(this) ? "AsyncFunction" : undefined;
});
