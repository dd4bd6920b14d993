import { toolCallFault } from './tool-call-fault.js';

export const repeatedToolCall = toolCallFault(
  'repeated-tool-call',
  'the model made its last tool call again, under a new id',
  ({ lastCall }) => lastCall,
);
