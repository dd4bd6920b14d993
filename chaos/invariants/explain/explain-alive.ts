import { entriesOf } from '../../core/journal.js';
import { pointId } from '../../core/plan.js';
import { faultedActivity, quoted, struck, type Evidence, type Explanation } from './explanation.js';

export function explainAlive({ journal, breach }: Evidence): Explanation {
  const activity = faultedActivity(journal);
  const [crash] = entriesOf(journal, 'worker-crashed');
  if (!crash)
    return {
      activity,
      result: `The worker could not go on: ${breach.observed}.`,
      why: 'An activity waits with no time-out, for a reply or for a connection from a full pool. It keeps its place on the worker after Temporal has given up on it.',
      fix: 'Give every wait a deadline. With pg, set connectionTimeoutMillis and query_timeout. Never take a second connection while holding one.',
    };
  const result = `${crash.who ? `The process of the relay or the consumer` : "The worker's process"} died: ${quoted(crash.error)}.`;
  if (crash.who)
    return {
      result,
      why: "Nothing handles that error. It is probably an 'error' event on a connection, or a rejection in the loop that reads or handles events.",
      fix: "Listen for 'error' on each connection and reconnect. Catch errors for each event, so that one bad event fails only its own delivery.",
    };
  // An error that nothing catches never ends a process in this way.
  if (crash.error.endsWith('ended with exit code 0'))
    return {
      ...{ result, activity },
      why: 'Your code, or a library of yours, ends the process when it meets this error, as with process.exit() in a handler. Every other activity on that worker dies with it.',
      fix: 'Let the error fail only the activity, which Temporal then retries.',
    };
  const points = struck(journal).map(({ at }) => pointId(at));
  const protocol = entriesOf(journal, 'call').findLast(({ at }) => points.includes(pointId(at)))?.protocol;
  if (protocol === 'postgres')
    return {
      ...{ result, activity },
      why: `The Postgres client that ${activity} was using most likely has no 'error' listener, so its broken connection ended the process. With pg, pool.on('error') hears only idle clients, and not one that is checked out.`,
      fix: "Listen for 'error' on each client for its whole life, for example with pool.on('connect', (client) => client.on('error', () => {})). The query still rejects, and Temporal retries the activity.",
    };
  return {
    ...{ result, activity },
    why: "An error was thrown where no activity could catch it. That is usually an 'error' event with no listener, or a promise that nothing awaits.",
    fix: `Await every promise that ${activity ?? 'an activity'} starts, and listen for 'error' on its clients, requests and streams.`,
  };
}
