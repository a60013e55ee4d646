// The SDK reads a body with JSON.parse, which rounds large integers. They are put in quotes before it sees them.
import { parseExactJson, quoteLargeIntegers } from "../../../base/json.ts";

const DATA_LINE = /(?<![^\r\n])data:[^\r\n]*/g;

/** No token of JSON spans lines, so each line of an event can be treated alone. */
function quotingEvents(): TransformStream<string, string> {
  let unfinished = "";
  return new TransformStream({
    transform(chunk, output) {
      const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1;
      if (end > 0)
        output.enqueue((unfinished + chunk.slice(0, end)).replace(DATA_LINE, (line) => quoteLargeIntegers(line)));
      unfinished = end > 0 ? chunk.slice(end) : unfinished + chunk;
    },
  });
}

export function withExactIntegers(response: Response): Response {
  if (!response.body || !/^\s*text\/event-stream/i.test(response.headers.get("content-type") ?? ""))
    return Object.assign(response, { json: async () => parseExactJson(await response.text()) });
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(quotingEvents());
  return new Response(events.pipeThrough(new TextEncoderStream()), response);
}
