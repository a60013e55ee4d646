// Progress for a client that asked for it. It keeps coming while nothing happens, as silence makes a client give up.
import type { ToolResult } from "../../api/extension.ts";
import { progressText } from "../progress.ts";
import type { Conversation } from "./conversation.ts";

const BEAT_MS = 1000;

export class Heartbeat {
  readonly #conversation: Conversation;
  readonly #timer = setInterval(() => this.#send(), BEAT_MS);
  #message = "running";
  #count = 0;

  static for(conversation: Conversation): Heartbeat | undefined {
    return conversation.request?.mcpReq._meta?.progressToken === undefined ? undefined : new Heartbeat(conversation);
  }

  private constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  readonly onUpdate = (partial: ToolResult, toolName: string): void => {
    this.#message = progressText(partial, toolName);
    this.#timer.refresh();
    this.#send();
  };

  stop(): void {
    clearInterval(this.#timer);
  }

  #send(): void {
    const mcpReq = this.#conversation.request?.mcpReq;
    const progressToken = mcpReq?._meta?.progressToken;
    if (progressToken === undefined) return;
    // The figures of calls that run side by side would not rise steadily, as the protocol asks, so they go in the message.
    const params = { progressToken, progress: ++this.#count, message: this.#message };
    mcpReq?.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}
