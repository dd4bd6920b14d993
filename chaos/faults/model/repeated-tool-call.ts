import type { ReplyFault } from '../reply/reply-fault.js';
import { toolCallFault } from './tool-call-fault.js';

export const repeatedToolCall: ReplyFault = {
  ...toolCallFault(
    'repeated-tool-call',
    'The model makes its last tool call again, under a new id.',
    'the model made its last tool call again, under a new id',
    ({ lastCall }) => lastCall,
  ),
  repeats: true,
};
