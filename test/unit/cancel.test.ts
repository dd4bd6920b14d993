import { expect, test } from 'vitest';
import { cancel } from '../../dist/chaos/faults/workflow/cancel.js';

test.each([
  [true, 'closed', ['fired']],
  [false, 'terminated', ['unreachable']],
  [false, 'running', []],
])(
  'a cancellation with recorded %s, of a workflow that is then %s, is %j',
  async (recorded, status, expected) => {
    const [statuses, said] = [['running', status], []];
    await cancel.inject({
      fault: { side: 'after' },
      workflow: { status: async () => statuses.shift(), cancel: async () => ({ recorded, pending: [] }) },
      until: async () => {},
      fired: () => said.push('fired'),
      unreachable: () => said.push('unreachable'),
    });
    expect(said).toEqual(expected);
  },
);
