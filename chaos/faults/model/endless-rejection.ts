import { eachLeaf } from '../../core/garbage.js';
import { isModelCall } from '../../protocols/model/model-call.js';
import { changeData } from '../reply/payload.js';
import type { ReplyFault } from '../reply/reply-fault.js';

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
  description: 'The model answers no wherever it would have answered yes, however often it is asked.',
  endless: true,
  async rewrite(exchange) {
    const reply = isModelCall(exchange) ? await changeData(exchange, reject) : undefined;
    return reply && { ...reply, symptom: 'the model said no' };
  },
};
