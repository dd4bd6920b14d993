// Whether a workflow that did not end is an entity, or is only stuck.
import { entriesOf, type Entry } from '../core/journal.js';
import { failureIn, scheduledIn, type DraftRunner, type Run } from './draft-runner.js';
import type { Draft, Entity } from './draft.js';

/** The entries between one timer and the next. */
function roundsIn(entries: Entry[]): Entry[][] {
  const rounds: Entry[][] = [[]];
  for (const entry of entries)
    if (entry.type === 'timer-fired') rounds.push([]);
    else rounds.at(-1)!.push(entry);
  return rounds;
}

/** A loop that only reads, with activities still to come, is waiting for something. */
function recurring({ journal: { entries } }: Run, unrun: string[]): Entity {
  const rounds = roundsIn(entries);
  const ran = rounds.map(scheduledIn);
  const lastNew = ran.findLastIndex((names, index) =>
    names.some((name) => !ran.slice(0, index).flat().includes(name)),
  );
  const later = rounds.slice(lastNew + 1);
  const again = later.findIndex((round) => scheduledIn(round).length > 0);
  const changes = later
    .flat()
    .some((entry) => entry.type === 'changes' || (entry.type === 'call' && entry.writes));
  return {
    // Each activity gets a second round, in which a key that was made only once would show.
    setting: { timers: lastNew + 1 + Math.max(0, again) },
    isSeen: again >= 0 && (changes || unrun.length === 0),
    reason: 'it went round again after each timer',
  };
}

/** `run` is a clean trial with no `entity`. */
export async function entityIn(runner: DraftRunner, draft: Draft, run: Run): Promise<Entity | undefined> {
  const { journal } = run;
  const [stuck] = entriesOf(journal, 'stuck');
  const ran = scheduledIn(journal.entries).length;
  if (ran === 0 || failureIn(journal)) return undefined;
  if (stuck?.cause === 'endless') return recurring(run, runner.unrun(draft, journal.entries));
  if (stuck?.cause !== 'silent/workflow') return undefined;

  const waiting = { setting: true, isSeen: false, reason: 'it went on waiting' };
  if (!draft.interacts) return waiting;
  runner.use({ ...draft, entity: waiting }, true);
  const twice = await runner.run();
  return twice.journal.open && scheduledIn(twice.journal.entries).length > ran
    ? { setting: true, isSeen: true, reason: 'it dealt with further messages, and went on waiting' }
    : waiting;
}
