// The order of a trial's events in words, to be read beside the clean trial's.
import type { Entry, EntryOf, Journal } from '../core/journal.js';
import { describePoint, sameAttempt, type Fault } from '../core/plan.js';
import { inWords } from '../core/printable.js';

const MOST_SHOWN = 24;
/** How many events are shown ahead of the first difference, if not all can be. */
const LEAD_IN = 4;

const ENDS = { continued: 'continued as new', retried: 'failed under a retry policy', ended: 'closed' };

export function runEnd({ workflow, how, handlers, children }: EntryOf<'run-closed'>): string {
  const left = [
    handlers.length > 0 && `with the handler of ${inWords([...new Set(handlers)])} unfinished`,
    children.length > 0 && `which terminated its child ${inWords([...new Set(children)])}`,
  ];
  return [`${workflow} ${ENDS[how]}`, ...left].filter(Boolean).join(', ');
}

function nameOf(entry: Entry): string | undefined {
  switch (entry.type) {
    case 'attempt-ended':
      return describePoint(entry.at) + (entry.result === 'ok' ? '' : ' (failed)');
    case 'message':
      return entry.at.event === 'start' && entry.at.attempt > 1 ? 'second start' : undefined;
    case 'message-answered': {
      const remark = { accepted: '', refused: ' (refused)', closed: ' (too late)' }[entry.result];
      return `${describePoint(entry.at)}${entry.at.attempt > 1 ? ' again' : ''}${remark}`;
    }
    case 'timer-fired':
      return 'timer';
    case 'run-closed':
      return { continued: 'continue-as-new', retried: 'run failed', ended: `${entry.workflow} closed` }[
        entry.how
      ];
  }
}

const changeOf = ({ kind, mode }: Fault): string[] => (kind === 'world-change' ? [`"${mode}"`] : []);

/** The second saga's events go where the first was held for it, and those after its pause go last. */
function orderOf({ entries, plan, second }: Journal): string[] {
  const index = plan.faults.findIndex(({ kind }) => kind === 'second-saga');
  const until = plan.faults[index]?.until;
  const others = second?.entries ?? [];
  const paused = until ? others.findIndex((entry) => 'at' in entry && sameAttempt(entry.at, until)) : -1;
  const named = (own: Entry[]): string[] =>
    own.flatMap((entry) => nameOf(entry) ?? []).map((name) => `second saga's ${name}`);
  const [meanwhile, after] = paused < 0 ? [others, []] : [others.slice(0, paused), others.slice(paused)];
  return [
    ...entries.flatMap((entry) =>
      entry.type !== 'fault-struck'
        ? (nameOf(entry) ?? [])
        : entry.fault === index
          ? named(meanwhile)
          : changeOf(plan.faults[entry.fault]!),
    ),
    ...named(after),
  ];
}

/** Long orders are cut down to the part in which they begin to differ. */
export function bothOrders(clean: Journal, trial: Journal): { clean: string[]; trial: string[] } {
  const [usual, own] = [orderOf(clean), orderOf(trial)];
  const differs = own.findIndex((name, index) => name !== usual[index]);
  const from = Math.max(usual.length, own.length) > MOST_SHOWN ? Math.max(0, differs - LEAD_IN) : 0;
  const cut = (names: string[]): string[] => [
    ...(from > 0 ? ['...'] : []),
    ...names.slice(from, from + MOST_SHOWN),
    ...(names.length > from + MOST_SHOWN ? ['...'] : []),
  ];
  return { clean: cut(usual), trial: cut(own) };
}
