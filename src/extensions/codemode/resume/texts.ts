export const RESUME_LINE = '// @options: {"resume": true}';

export const RESUME_ADVICE = `To go on without repeating finished calls, start the corrected script with ${RESUME_LINE}`;

export const GO_ON_ADVICE =
  "Check which effects already stand, and send a script for the rest without the resume option.";
