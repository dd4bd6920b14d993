import { entriesOf } from '../core/journal.js';

import type { Invariant } from './invariant.js';

const CAUSES: [sign: RegExp, why: string, fix: string][] = [
  [
    /HTTP/,
    'A connection stays busy until the body of its reply has been read, and this path never reads it.',
    'Read or cancel the body of every reply, including those with an error status.',
  ],
  [
    /unanswered/,
    'The activity gave up on a statement, and released a connection that is still waiting for the answer. Its next user will hang.',
    'After a time-out or a network error, destroy the connection with client.release(true).',
  ],
  [
    /half-open/,
    'The statement has no time-out on the client, and a server that cannot be reached will never end it.',
    'Set query_timeout on the client, and destroy the connection when it runs out.',
  ],
  [
    /transaction/,
    'An error leaves the code between BEGIN and COMMIT, and nothing rolls back.',
    'Send ROLLBACK in a catch block before releasing the connection, and destroy the connection if that fails too.',
  ],
  [
    /^/,
    'An error skips the line that releases the connection, so the pool will run dry.',
    'Release the connection in a finally block.',
  ],
];

/** Sees the worker's pg connections, and HTTP calls that never ended. */
export const noLeak: Invariant = {
  name: 'no-leak',
  description: 'When the saga is over, no connection is left busy or in an open transaction.',
  evidence(journal) {
    const calls = entriesOf(journal, 'call').filter(({ protocol }) => protocol !== 'tcp');
    const unseen = calls.flatMap(({ onWire, protocol }) =>
      onWire ? [[`no-leak.${protocol}`, "this client's connections cannot be seen into"] as const] : [],
    );
    return {
      'no-leak': calls.some(({ onWire }) => !onWire) || 'no HTTP or pg call was seen',
      ...Object.fromEntries(unseen),
    };
  },
  explains: ['recovers'],
  check(journal) {
    const leaks = new Map(entriesOf(journal, 'leak').map(({ what, activity }) => [what, activity]));
    return [...leaks].map(([what, activity]) => ({
      title: `${activity} leaked a connection`,
      expected: 'every connection idle or closed',
      observed: what,
      cause: what,
    }));
  },
  explain({ journal, breach: { observed } }) {
    const activity = entriesOf(journal, 'leak').findLast(({ what }) => what === observed)?.activity;
    const [, why, fix] = CAUSES.find(([sign]) => sign.test(observed))!;
    return { result: `${activity} leaked a connection: ${observed}.`, activity, why, fix };
  },
};
