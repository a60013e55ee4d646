// `models.*` for one script. A script names a model by provider and id alone, so credentials go where the host says.
import pLimit, { type LimitFunction } from "p-limit";
import type { Usage } from "../../../api/extension.ts";
import { isObject } from "../../../base/json.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { messageOf, plural } from "../../../base/text.ts";
import { FatalCallError, type ModelServices } from "../../../sandbox/run.ts";
import type { CallLog } from "../calls/log.ts";
import * as check from "./arguments.ts";

type ModelType = "chat" | "image" | "classifier";

interface ModelResult {
  stopReason: string;
  errorMessage?: string;
  usage?: Usage;
  output?: { type: string }[];
}

interface RequestOptions {
  signal: AbortSignal;
  sessionId?: string;
}

/** The part of Pi's model registry that scripts reach. */
export interface ModelRegistry {
  getModelsOfType(type: ModelType, provider?: string): readonly object[];
  getAvailableOfType(type: ModelType, provider?: string, options?: RequestOptions): Promise<readonly object[]>;
  getModelOfType(type: ModelType, provider: string, id: string): object | undefined;
  classify(model: object, context: object, options: RequestOptions): Promise<ModelResult>;
  generateImages(model: object, context: object, options: RequestOptions): Promise<ModelResult>;
}

/** Custom headers can hold credentials. */
const withoutHeaders = (model: object | undefined) => model && { ...model, headers: undefined };

function sum<Totals>(a: Totals, b: Totals): Totals {
  if (typeof a === "number" && typeof b === "number") return (a + b) as Totals;
  if (!isObject(a) || !isObject(b)) return a ?? b;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, sum(a[key], b[key])])) as Totals;
}

export class ModelCalls implements ModelServices {
  usage: Usage | undefined;
  readonly #registry: ModelRegistry;
  readonly #log: CallLog;
  readonly #limits: Limits;
  readonly #ids: { parent: string; session?: string };
  #queue: LimitFunction | undefined;
  #calls = 0;
  #generatedImages = 0;

  constructor(registry: ModelRegistry, log: CallLog, limits: Limits, ids: { parent: string; session?: string }) {
    this.#registry = registry;
    this.#log = log;
    this.#limits = limits;
    this.#ids = ids;
  }

  getModelsOfType([type, provider]: unknown[]): unknown {
    return this.#registry.getModelsOfType(...check.filter(type, provider, "getModelsOfType")).map(withoutHeaders);
  }

  async getAvailableOfType([type, provider]: unknown[], signal: AbortSignal): Promise<unknown> {
    const filter = check.filter(type, provider, "getAvailableOfType");
    return (await this.#registry.getAvailableOfType(...filter, { signal })).map(withoutHeaders);
  }

  getModelOfType([type, ...names]: unknown[]): unknown {
    const kind = check.modelType(type, "getModelOfType");
    return withoutHeaders(this.#registry.getModelOfType(kind, ...check.providerAndId(names, "getModelOfType")));
  }

  classify([model, context]: unknown[], signal: AbortSignal): unknown {
    const target = this.#resolve("classifier", model, "classify");
    return this.#run("classify", target, check.classifyContext(context, "classify"), { signal });
  }

  generateImages([model, context, options]: unknown[], signal: AbortSignal): unknown {
    const method = "generateImages";
    const target = this.#resolve("image", model, method);
    const input = check.imagesContext(context, method);
    return this.#run(method, target, input, { ...check.imagesOptions(options, method), signal });
  }

  noteUnshownImages(shown: number): string[] {
    if (shown >= this.#generatedImages) return [];
    return [
      `models.generateImages made ${plural(this.#generatedImages, "image")} and the script showed ${shown}. Show each with image(block).`,
    ];
  }

  #resolve(type: ModelType, given: unknown, method: string): { model: object; label: string } {
    const { provider, id } = check.modelReference(given, method);
    const model = this.#registry.getModelOfType(type, provider, id);
    if (model) return { model, label: `${provider}/${id}` };
    throw new Error(
      `There is no ${type} model ${provider}/${id}. List them with models.getAvailableOfType("${type}").`,
    );
  }

  #run(
    method: "classify" | "generateImages",
    { model, label }: { model: object; label: string },
    context: object,
    options: RequestOptions,
  ) {
    if (++this.#calls > this.#limits.calls)
      throw new FatalCallError(`The script passed ${theLimit(this.#limits, "calls", "calls")}.`);
    const log = this.#log;
    const logged = log.add(`models.${method}`, label, false);
    logged.id = `${this.#ids.parent}/models.${method}/${this.#calls}`;
    this.#queue ??= pLimit(this.#limits.modelConcurrency);
    return this.#queue(async () => {
      options.signal.throwIfAborted();
      logged.sentAt = performance.now();
      logged.outcomeSoFar = "unknown";
      const result = await this.#registry[method](model, context, {
        ...options,
        sessionId: this.#ids.session,
      }).catch((error) => {
        log.end(logged, { outcome: "refused", error: messageOf(error) });
        throw error;
      });
      this.usage = sum(this.usage, result.usage);
      this.#generatedImages += result.output?.filter((block) => block.type === "image").length ?? 0;
      const outcome = result.stopReason === "stop" ? "done" : "refused";
      log.end(logged, { outcome, error: result.errorMessage, cost: result.usage?.cost.total });
      return result;
    });
  }
}
