// What a host's model has been told, as far as the host knows: the messages after its prompts, and its calls' results.
import { branchOf, type PromptAnswer, type PromptContext } from "../api/extension.ts";
import { isObject } from "../base/json.ts";
import { type Session, SessionLog } from "./session-log.ts";

const MESSAGE = "custom_message";

export class Told {
  readonly #session: Session;

  constructor(session: Session = new SessionLog()) {
    this.#session = session;
  }

  record({ customType, content }: NonNullable<PromptAnswer["message"]>): string {
    this.#session.append({ type: MESSAGE, customType, data: { content } });
    return content;
  }

  /** `texts` come from an embedder that knows better, as one that compacts does. */
  contextOf(texts: readonly string[] | undefined): PromptContext {
    const messages = () => texts?.map((content) => ({ content })) ?? this.#onBranch();
    return { sessionManager: { buildSessionProjection: () => ({ messages: messages() }) } };
  }

  #onBranch(): { content?: unknown }[] {
    return [...branchOf(this.#session)]
      .map(({ type, data }) => (type === MESSAGE ? data : type === "tool_call" && isObject(data) && data.result))
      .filter(isObject);
  }
}
