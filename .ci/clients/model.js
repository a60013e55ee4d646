// A model on 127.0.0.1 that speaks Anthropic's and OpenAI's protocols, and makes the calls that it is given in turn.
// It is also the clients' proxy, and lets nothing out.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const textOf = (content) => (typeof content === "string" ? content : content.map(({ text = "" }) => text).join("\n"));

const anthropic = {
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .flatMap((block) => (block.type === "tool_result" ? textOf(block.content) : [])),
  events(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id, name: `mcp__${call.server}__${call.tool}`, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const openai = {
  results: ({ input }) => input.flatMap((item) => (item.type === "function_call_output" ? textOf(item.output) : [])),
  events(call, id) {
    const item = call
      ? {
          type: "function_call",
          call_id: id,
          namespace: `mcp__${call.server}`,
          name: call.tool,
          arguments: JSON.stringify(call.args),
        }
      : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};

const PROTOCOLS = { "/v1/messages": anthropic, "/v1/responses": openai };

export async function startModel() {
  const model = { calls: [], requests: [], results: [] };
  const server = createServer(async (request, response) => {
    const protocol = PROTOCOLS[request.url.split("?")[0]];
    if (!protocol || request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    // A request without tools is the client's own, such as one for a title.
    const isTurn = body.tools?.length > 0;
    if (isTurn) {
      model.requests.push(body);
      model.results = protocol.results(body);
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(isTurn && model.calls[model.results.length], `id_${model.requests.length}`))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}
