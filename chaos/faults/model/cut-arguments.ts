import { MARK } from '../../core/garbage.js';
import { toolCallFault } from './tool-call-fault.js';

/** The last string that is left is marked and open, so whatever repairs the JSON passes the mark on. */
export const cutArguments = toolCallFault(
  'cut-arguments',
  "The arguments of the model's tool call are cut off in the middle of a string.",
  "a tool call's arguments ended in a string",
  (_, own) => {
    const start = own && /^[^]*:\s*"/.exec(own.arguments)?.[0];
    return start ? { ...own, arguments: start + MARK } : undefined;
  },
);
