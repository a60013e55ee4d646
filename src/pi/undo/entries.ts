// What undo leaves on the session's branch. Each names a script's log.

/** Added when a script first changes a file. */
export const CHANGES_ENTRY = "codemode-changes";
/** Sent when that script is undone. */
export const UNDO_MESSAGE = "codemode-undo";
