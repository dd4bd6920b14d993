import { randomUUID } from 'node:crypto';
import { eachLeaf, MARK } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import type { Exchange } from '../../protocols/http/exchange.js';
import type { ToolCall } from '../../protocols/model/completion.js';
import { changeData, changeMessage, isModelCall } from './payload.js';
import type { ReplyFault } from './reply-fault.js';

interface Request {
  tools?: unknown[];
  messages?: { tool_calls?: ToolCall[] }[];
}

const requestOf = ({ body }: Exchange): Request => Object(parseJson(body)) as Request;

/** A fault that has the model make one tool call in place of its reply. */
function calling(
  name: string,
  symptom: string,
  choose: (request: Request, own?: ToolCall['function']) => ToolCall['function'] | undefined,
): ReplyFault {
  return {
    name,
    async rewrite(exchange) {
      const reply = await changeMessage(exchange, ({ tool_calls }) => {
        const call = choose(requestOf(exchange), tool_calls?.[0]?.function);
        return (
          call && {
            tool_calls: [{ id: `call_${randomUUID().slice(0, 8)}`, type: 'function', function: call }],
          }
        );
      });
      return reply && { ...reply, symptom };
    },
  };
}

export const inventedTool = calling(
  'invented-tool',
  'the model called a tool that does not exist',
  ({ tools }) => (tools?.length ? { name: 'no_such_tool', arguments: '{}' } : undefined),
);

export const repeatedToolCall = calling(
  'repeated-tool-call',
  'the model made its last tool call again, under a new id',
  ({ messages }) => messages?.findLast(({ tool_calls }) => tool_calls?.length)?.tool_calls?.at(-1)?.function,
);

/** The last string that is left is marked and open, so whatever repairs the JSON passes the mark on. */
export const cutArguments = calling(
  'cut-arguments',
  "a tool call's arguments ended in a string",
  (_, own) => {
    const start = own && /^[^]*:\s*"/.exec(own.arguments)?.[0];
    return start ? { name: own.name, arguments: start + MARK } : undefined;
  },
);

const OPPOSITES: Record<string, string> = {
  approve: 'reject',
  approved: 'rejected',
  accept: 'reject',
  accepted: 'rejected',
  pass: 'fail',
  passed: 'failed',
  valid: 'invalid',
  yes: 'no',
};

const reject = eachLeaf((leaf) =>
  typeof leaf === 'string' && Object.hasOwn(OPPOSITES, leaf) ? OPPOSITES[leaf] : leaf === true ? false : leaf,
);

export const endlessRejection: ReplyFault = {
  name: 'endless-rejection',
  endless: true,
  async rewrite(exchange) {
    const reply = isModelCall(exchange) ? await changeData(exchange, reject) : undefined;
    return reply && { ...reply, symptom: 'the model said no' };
  },
};
