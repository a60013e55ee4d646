// Owns the errors of stdout and stderr. Neither ends the process by itself.

const losing = new AbortController();
process.stdout.on("error", (error) => losing.abort(error));
// There is nowhere left to report that.
process.stderr.on("error", () => {});

/** Aborts when stdout takes no more, with the error as its reason. */
export const outputLost: AbortSignal = losing.signal;

export const flushed = (stream: NodeJS.WriteStream): Promise<unknown> =>
  new Promise((resolve) => stream.write("", () => setImmediate(resolve)));

/** Why output was lost. A reader that has left, as `head` does, is no failure. */
export function outputFailure(): Error | undefined {
  const error: NodeJS.ErrnoException | undefined = outputLost.reason;
  return error?.code === "EPIPE" || error?.code === "ECONNRESET" ? undefined : error;
}
