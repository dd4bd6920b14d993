import { toolCallFault } from './tool-call-fault.js';

export const inventedTool = toolCallFault(
  'invented-tool',
  'The model calls a tool that does not exist.',
  'the model called a tool that does not exist',
  ({ offersTools }) => (offersTools ? { name: 'no_such_tool', arguments: '{}' } : undefined),
);
