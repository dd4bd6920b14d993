import type { ToolCall } from '../../protocols/model/model-api.js';
import { modelCallOf, modelReplyOf, type ModelCall } from '../../protocols/model/model-call.js';
import type { ReplyFault } from '../reply/reply-fault.js';

/** A fault that has the model make one tool call in place of its own. */
export function toolCallFault(
  name: string,
  description: string,
  symptom: string,
  choose: (request: ModelCall, own?: ToolCall) => ToolCall | undefined,
): ReplyFault {
  return {
    name,
    description,
    async rewrite(exchange) {
      const request = modelCallOf(exchange);
      const said = request && modelReplyOf(request, await exchange.forward());
      if (!said || said.unfinished) return undefined;
      const call = choose(request, said.firstCall);
      return call && { ...said.withCall(call), symptom };
    },
  };
}
