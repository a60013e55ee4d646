// Lets a script use an MCP result without knowing its envelope, and notes what the script missed in it.

import { type McpResult, payloadOf, textOf } from "../../base/content.ts";
import { clip } from "../../base/text.ts";
import { explainMcpResult } from "../../catalog/shape.ts";
import type { Report } from "../protocol.ts";
import { defineProperty, pinned, setPrototypeOf } from "./intrinsics.ts";
import { reportAtEnd } from "./run.ts";

const MAX_REPORTED = 5;
const ERROR_CHARS = 500;
/** The envelope's optional fields, and names that the language looks for on any object. */
const NOT_PAYLOAD = new Set<unknown>(["content", "structuredContent", "isError", "_meta", "then", "toJSON"]);

const uncheckedErrors = pinned(new Set<{ label: string; text: string }>());
/** By tool and field. `null` marks a field that some result had: it is optional, and no wrong guess. */
const missingFields = pinned(new Map<string, { label: string; field: string; shape: string } | null>());

function watchErrorFlag(result: McpResult, label: string): void {
  const entry = { label, text: clip(textOf(result.content), ERROR_CHARS) };
  uncheckedErrors.add(entry);
  defineProperty(result, "isError", {
    get() {
      uncheckedErrors.delete(entry);
      return true;
    },
  });
}

export function asMcpResult(result: McpResult, label: string): McpResult {
  const failed = result.isError === true;
  const { content, structuredContent } = result;
  const envelope = { content, structuredContent };
  let parsed: { payload: unknown } | undefined;
  const payload = () => {
    parsed ??= { payload: payloadOf(envelope) };
    return parsed.payload;
  };
  const fields = () => (typeof payload() === "object" && payload()) as Record<string | symbol, unknown> | false | null;

  const methods = {
    json() {
      if (payload() !== undefined) return payload();
      const start = JSON.stringify(clip(textOf(content), 200));
      throw new TypeError(
        `${label} ${failed ? "failed" : "returned text, not JSON"}: ${start}. The text is in content[0].text`,
      );
    },
    toString: () => textOf(content),
  };

  function readThrough(field: string | symbol): unknown {
    const data = fields();
    const found = !!data && field in data;
    if (typeof field === "string" && !failed) {
      const key = `${label} ${field}`;
      if (found) missingFields.set(key, null);
      else if (!missingFields.has(key)) missingFields.set(key, { label, field, shape: explainMcpResult(envelope) });
    }
    const value = found ? data[field] : undefined;
    return typeof value === "function" ? value.bind(data) : value;
  }

  reportAtEnd(reportOversights);
  if (failed) watchErrorFlag(result, label);
  const isOwnBusiness = (field: string | symbol) =>
    field in methods || NOT_PAYLOAD.has(field) || field === Symbol.toStringTag;
  return setPrototypeOf(
    result,
    new Proxy(setPrototypeOf({}, methods), {
      get: (target, field) => (isOwnBusiness(field) ? target[field] : readThrough(field)),
      has: (target, field) => (isOwnBusiness(field) ? field in target : field in (fields() || target)),
      getPrototypeOf: () => Object.prototype,
    }),
  );
}

function reportOversights(report: Partial<Report>): void {
  report.uncheckedErrorCount = uncheckedErrors.size;
  report.uncheckedErrors = [...uncheckedErrors].slice(0, MAX_REPORTED);
  report.missingFields = [...missingFields.values()].filter((entry) => entry !== null).slice(0, MAX_REPORTED);
}
