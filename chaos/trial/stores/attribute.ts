import { sameAttempt, sameOccurrence, TRIAL_IDS, type Point } from '../../core/plan.js';
import type { Transaction } from '../../protocols/change-feed.js';
import type { Suspect } from './suspect.js';

/** With no `cause`, any of `among` may have caused it. With none of those either, it is no activity's. */
export interface Attribution {
  among: Suspect[];
  cause?: { suspect: Suspect; at?: Point };
}

/** Those that fit, unless none does. */
export function narrow<T>(suspects: T[], fits: (suspect: T) => unknown): T[] {
  const fitting = suspects.filter(fits);
  return fitting.length > 0 ? fitting : suspects;
}

export function trialsIn({ rows }: Transaction): Set<string> {
  const text = JSON.stringify(rows.map(({ key, before, after }) => [key, after ?? before]));
  return new Set(text.match(TRIAL_IDS));
}

/** `inOrder`: whether two suspects of one trial that nothing tells apart commit in the order of their starts. */
function decide(among: Suspect[], inOrder: (one: Point, other: Point) => boolean): Attribution {
  const [first] = among;
  if (!first) return { among };
  if (among.length === 1) return { among, cause: { suspect: first, at: first.at } };
  const all = (same: typeof inOrder): boolean =>
    among.every(({ trial, at }) => trial === first.trial && at && first.at && same(at, first.at));
  if (all(sameAttempt)) {
    const { activity, occurrence, attempt } = first.at!;
    return { among, cause: { suspect: first, at: { activity, occurrence, attempt } } };
  }
  if (!all(inOrder)) return { among };
  const suspect = among.reduce((least, each) => (each.commits < least.commits ? each : least));
  return { among, cause: { suspect, at: suspect.at } };
}

/** Among the calls on the session that committed. There are several only if the client queues them. */
export function bySession(suspects: Suspect[], transaction: Transaction): Attribution {
  const { rows, command } = transaction;
  let among = narrow(suspects, ({ info }) => info!.commits !== false);
  if (among.length > 1) {
    const named = trialsIn(transaction);
    among = narrow(among, ({ info }) => command && info!.commands?.includes(command));
    among = narrow(among, ({ trial }) => named.has(trial));
    among = narrow(among, ({ info }) => info!.writes);
    among = narrow(among, ({ info }) => {
      const target = `.${info!.name.split(' ')[1]}`;
      return rows.some(({ table }) => `.${table}`.endsWith(target));
    });
  }
  return decide(among, () => true);
}

/** Among the requests that were open when a web server committed. `isLive`: whether a trial is under way. */
export function byRequest(
  suspects: Suspect[],
  transaction: Transaction,
  isLive: (trial: string) => boolean,
): Attribution {
  const named = [...trialsIn(transaction)].filter(isLive);
  const among = named.length > 0 ? suspects.filter(({ trial }) => named.includes(trial)) : suspects;
  // An attempt and its own retry are meant to overlap, and are one operation.
  return decide(among, sameOccurrence);
}

/** Among requests that were answered before their usual commit came. Only a trial's identity can tie it to one. */
export function byEndedRequest(
  ...[suspects, transaction, isLive]: Parameters<typeof byRequest>
): Attribution {
  const isNamed = [...trialsIn(transaction)].some(isLive);
  return isNamed ? byRequest(suspects, transaction, isLive) : { among: suspects };
}
