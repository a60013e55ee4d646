// All that the host does for a script apart from calling tools: lookups, models, the store and the guest's questions.
import type { ImageBlock } from "../base/content.ts";
import { toImageBlock } from "../base/images.ts";
import { SEARCH_ALIAS } from "../script/checks.ts";
import { type Answer, type Question, ReplyKind, type ServiceName, type StoreAnswer } from "../vm/protocol.ts";
import { errorInfo, type Reply } from "../vm/reply.ts";
import type { Environment, Service } from "./environment.ts";
import { errorFor } from "./misuse.ts";
import { replyWith } from "./replies.ts";
import type { StoreDraft } from "./store.ts";

export class Services {
  /** Once the script has used the store. */
  draft: StoreDraft | undefined;
  readonly #environment: Environment;
  readonly #mayStore: boolean;
  readonly #show: (image: ImageBlock) => void;
  /** The start of the value that the script is keeping. */
  #parts = "";

  constructor(environment: Environment, mayStore: boolean, show: (image: ImageBlock) => void) {
    this.#environment = environment;
    this.#mayStore = mayStore;
    this.#show = show;
  }

  isSearchAlias(name: string): boolean {
    return name === SEARCH_ALIAS && !this.#environment.scriptTools.catalog.find(name);
  }

  async call(name: ServiceName, args: unknown[], signal: AbortSignal): Promise<Reply> {
    const { lookups, models, limits } = this.#environment;
    const services = (name in lookups ? lookups : models) as Record<ServiceName, Service>;
    return replyWith(
      await services[name](args, signal),
      limits,
      name === "searchTools" ? ReplyKind.toolList : ReplyKind.value,
    );
  }

  async answer(question: Question, signal: AbortSignal): Promise<Reply> {
    const { limits } = this.#environment;
    try {
      return await replyWith({ value: await this.#lookUp(question, signal) } satisfies Answer, limits);
    } catch (error) {
      return replyWith({ error: errorInfo(error) } satisfies Answer, limits);
    }
  }

  async #lookUp(question: Question, signal: AbortSignal): Promise<unknown> {
    const { scriptTools, lookups, limits, kept, input } = this.#environment;
    switch (question.about) {
      case "name":
        await scriptTools.waitFor(question.path, signal);
        return {
          isTool: !!scriptTools.catalog.find(question.path) || this.isSearchAlias(question.path),
          isGroup: scriptTools.members(question.path).length > 0,
        };
      case "members":
        return scriptTools.members(question.path);
      case "allTools":
        return lookups.allTools(signal);
      case "summary":
        return lookups.summary(question.name);
      case "input":
        return input;
      case "misuse":
        throw errorFor(question.misuse, limits);
      case "image":
        return this.#show(toImageBlock(question.value));
      case "stored":
        this.draft ??= await this.#environment.openStore(signal, this.#mayStore);
        return this.draft.read(question.key) satisfies StoreAnswer;
      case "keptKeys":
        return Object.fromEntries(Array.from(kept?.keys() ?? [], (key) => [key, true]));
      case "kept":
        return kept?.get(question.key);
      case "keep": {
        const { key, part, isFirst, isLast } = question;
        this.#parts = (isFirst ? "" : this.#parts) + part;
        return isLast ? kept?.set(key, this.#parts || undefined) : undefined;
      }
    }
  }
}
