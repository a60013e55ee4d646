/** One word of a POSIX shell, whatever it holds. */
export const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Git Bash takes a Windows path with forward slashes. Elsewhere a backslash is part of a name. */
export const quotedPath = (path: string): string =>
  quoted(process.platform === "win32" ? path.replaceAll("\\", "/") : path);

/** A glob that matches just this path. */
export const asGlob = (path: string): string => path.replace(/[\\*?[\]{}]/g, "\\$&");
