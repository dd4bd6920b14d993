import { groupBy } from '../core/group-by.js';
import { withoutTrial, type Journal } from '../core/journal.js';
import { plural } from '../core/printable.js';
import type { Breach } from '../core/verdict.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf, callsOf, effectsOf, isOfRequests } from '../operations/operation.js';
import { excessIn, type Excess } from './excess.js';
import { explainOnce } from './explain/explain-once.js';
import { extraEvents } from './extra-events.js';
import type { Invariant, OwnDoubt } from './invariant.js';
import { describeThing, list, sentence } from './wording.js';

function breachOf({ activity, expected, effects, counted }: Excess): Breach {
  const { basis, thing } = effects[0]!;
  const details = effects.flatMap(({ detail }) => detail ?? []);
  const breach = { title: `${activity} had its effect more than once`, cause: activity };
  if (isOfRequests(basis)) {
    const title = `a write of ${activity} was accepted more than once`;
    return { ...breach, title, expected: plural(expected, 'write'), observed: describeThing(effects) };
  }
  if (basis === 'store')
    return { ...breach, expected: plural(expected, 'change'), observed: describeThing(effects) };
  if (counted)
    return {
      ...breach,
      expected: `${plural(expected, 'effect')}, going by the clean trial`,
      observed: `${effects.length} (${list(details)})`,
    };
  const observed = `${effects.length}${details.length > 0 ? ` (${details.join(' + ')})` : ''}`;
  return { ...breach, expected: `1 effect${thing && ` for ${thing}`}`, observed };
}

function doubtOf(journal: Journal, { activity, effects }: Excess): OwnDoubt {
  const { basis, thing } = effects[0]!;
  if (basis !== 'unseen') {
    const seen = `${activity} ran again. ${sentence(describeThing(effects))} That does not show whether the repeat changed anything.`;
    return { topic: 'repeat', about: thing, activity, seen };
  }
  const own = accountOf(journal).byActivity.get(activity)!;
  const unread = attemptsOf(own).some(({ ran }) => ran?.changedLocally)
    ? 'It changed a file or started a process, and we cannot read what that did.'
    : `It made no ${callsOf(own).length > 0 ? 'write' : 'call'} that we can read.`;
  const blind = thing === activity ? unread : `We cannot read what it sent to ${thing}.`;
  return { topic: 'repeat', about: activity, activity, seen: `${sentence(describeThing(effects))} ${blind}` };
}

export const once: Invariant = {
  name: 'once',
  description: 'No step, compensation or event has its effect more than once.',
  conclusive: true,
  evidence(journal) {
    const { effects = [], events = [] } = journal;
    const seen =
      effects.length > 0 ||
      effectsOf(accountOf(journal).operations).some(({ basis }) => basis !== 'unseen' && !journal.effects) ||
      events.some(({ applied }) => applied.length > 0);
    return { once: seen || 'no write could be read' };
  },
  explains: ['atomic', 'honest', 'recovers', 'own'],
  doubts(journal) {
    const all = excessIn(journal);
    const found = all.flatMap(({ sure, activity }) => (sure ? activity : []));
    return all.flatMap((excess) => (found.includes(excess.activity) ? [] : doubtOf(journal, excess)));
  },
  check(journal) {
    const { events = [] } = journal;
    const { baseline } = accountOf(journal);
    const sure = excessIn(journal).filter((each) => each.sure);
    const breaches = [...groupBy(sure, ({ activity }) => activity).values()].map(([first]) =>
      breachOf(first),
    );
    // Events that are named by their ids can only be counted. A new name among known ones is another kind of event.
    const committed = events.flatMap((reading) => reading.committed);
    if (
      extraEvents(journal) > 0 &&
      !committed.some((name) => baseline!.committed!.includes(withoutTrial(name)))
    )
      breaches.push({
        title: 'an event was committed more than once',
        expected: `${plural(baseline!.committed!.length, 'event')}, as in the clean trial`,
        observed: `${committed.length}`,
        cause: 'event/committed',
      });
    for (const { applied, consumer } of events) {
      for (const event of new Set(applied)) {
        const times = applied.filter((each) => each === event).length;
        if (times < 2) continue;
        const title = `the event ${event} was applied more than once${consumer ? ` by ${consumer}` : ''}`;
        breaches.push({ title, expected: '1 time', observed: `${times}`, cause: `event/${consumer ?? ''}` });
      }
    }
    return breaches;
  },
  explain: explainOnce,
};
