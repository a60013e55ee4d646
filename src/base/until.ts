/** Stops waiting for the work when the signal aborts. */
export function until<Value>(signal: AbortSignal | undefined, work: Promise<Value>): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Stops waiting for the work after `ms`, and then gives `undefined`. */
export function within<Value>(ms: number, work: Promise<Value>, signal?: AbortSignal): Promise<Value | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, Math.max(0, ms));
  return until(signal, Promise.race([work, late.promise])).finally(() => clearTimeout(timer));
}
