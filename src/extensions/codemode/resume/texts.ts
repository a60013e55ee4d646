export const RESUME_LINE = '// @options: {"resume": true}';

export const GO_ON_ADVICE =
  "Check which effects already stand, and send a script for the rest without the resume option.";
