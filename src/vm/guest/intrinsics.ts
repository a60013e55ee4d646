// A script may replace any built-in. The guest's bookkeeping uses these, taken before the script runs.

export const { defineProperty, getPrototypeOf, setPrototypeOf, keys, values: valuesOf, create } = Object;
export const { isArray } = Array;
export const { apply } = Reflect;
export const NativePromise = Promise;
export const resolved = Promise.resolve.bind(Promise);
export const NativeError = Error;

type Handler = ((value: unknown) => unknown) | undefined;

/** `promise.then`, whose own promise is not noted. */
export const after: (promise: unknown, fulfilled: Handler, rejected?: Handler) => Promise<unknown> =
  Function.prototype.call.bind(Promise.prototype.then);

export const captured = {} as Omit<PromiseWithResolvers<unknown>, "promise">;

/** One executor for every promise that the guest makes, which is cheaper than a closure or `withResolvers`. */
export function capture(resolve: (value: unknown) => void, reject: (error: unknown) => void): void {
  captured.resolve = resolve;
  captured.reject = reject;
}

export const every: (list: unknown[], test: (item: unknown) => boolean) => boolean = Function.prototype.call.bind(
  Array.prototype.every,
);

export const sourceOf: (callable: unknown) => string = Function.prototype.call.bind(Function.prototype.toString);

/** Gives a collection its own copies of its methods. */
export const pinned = <Collection extends object>(collection: Collection): Collection =>
  Object.defineProperties(collection, Object.getOwnPropertyDescriptors(getPrototypeOf(collection)));

/** Adds members as the language does: replaceable and not enumerable. */
export function install(target: object, members: object): void {
  for (const name of keys(members)) {
    defineProperty(target, name, { value: (members as never)[name], writable: true, configurable: true });
  }
}

/** Adds a member that is worked out when it is read, and that can be assigned over like any other. */
export function installGetter(target: object, key: PropertyKey, get: () => unknown): void {
  function set(this: object, value: unknown): void {
    defineProperty(this, key, { value, writable: true, configurable: true });
  }
  defineProperty(target, key, { get, set, configurable: true });
}
