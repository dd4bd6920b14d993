// Builds journals from a simple model of a saga, with no servers.
import fc from 'fast-check';
import { baselineOf } from '../../dist/chaos/operations/baseline.js';

const step = fc.record({
  /** How often the workflow schedules it, and how many operations each of those has. */
  rounds: fc.integer({ min: 1, max: 3 }),
  items: fc.integer({ min: 1, max: 2 }),
  /** Attempts that lose their reply before the one that counts. */
  retries: fc.nat(2),
});

/** A sound saga, and what befalls it. A failure at a step past the last one is none. */
export const sagas = fc.record({
  steps: fc.array(step, { minLength: 2, maxLength: 4 }),
  /** The ledger names an operation by the caller's key, or by an id of its own. */
  ownIds: fc.boolean(),
  failure: fc.record({ step: fc.nat(5), landed: fc.boolean(), replans: fc.boolean() }),
  notifies: fc.boolean(),
});

/**
 * `plant` puts one mistake at a step: `duplicate` (a retry has its effect again), `loss` (it returns with no
 * effect), `no-undo` (its compensation is left out), or `no-compensation` (it has none).
 */
function execute({ steps, ownIds, failure, notifies }, plant = {}) {
  const [entries, effects, ended, counts] = [[], [], [], {}];
  let planted = false;
  const mistake = (kind, index) =>
    plant.kind === kind && plant.step % steps.length === index && (planted = true);

  function schedule(activity, args, results, effect) {
    const occurrence = (counts[activity] = (counts[activity] ?? 0) + 1);
    results.forEach((result, index) => {
      const at = { activity, occurrence, attempt: index + 1 };
      entries.push({
        type: 'attempt-started',
        ms: 0,
        at,
        args,
        temporalAttempt: index + 1,
        follows: [...ended],
      });
      const landed = effect(index);
      entries.push({ type: 'attempt-ran', ms: 0, at, runs: 1, result: landed ? 'ok' : 'failed' });
      entries.push({ type: 'attempt-ended', ms: 0, at, result });
    });
    ended.push(activity);
  }
  function forward(index, round, last, lands = true) {
    const { items, retries } = steps[index];
    schedule(`s${index}`, String(round), [...Array(retries).fill('failed'), last], (attempt) => {
      const again = attempt > 0 && lands && round === 0 && mistake('duplicate', index);
      if (!lands || (attempt > 0 && !again) || (last === 'ok' && mistake('loss', index))) return lands;
      for (let item = 0; item < items; item++) {
        const operation = ownIds ? `id-${effects.length}` : `${round}-${item}`;
        effects.push({ step: `s${index}`, type: 'done', operation });
      }
      return true;
    });
  }
  function undo(index) {
    const rows = effects.filter((row) => row.step === `s${index}`);
    const standing = rows.filter(
      (row) => !rows.some(({ type, operation }) => type === 'undone' && operation === row.operation),
    );
    if (
      standing.length > 0 &&
      (mistake('no-undo', index) || (index > 0 && mistake('no-compensation', index)))
    )
      return;
    schedule(
      `u${index}`,
      '',
      ['ok'],
      () => effects.push(...standing.map((row) => ({ ...row, type: 'undone' }))) + 1,
    );
  }

  let outcome = 'completed';
  for (const [index, { rounds }] of steps.entries()) {
    if (index === failure.step) {
      forward(index, 'first try', 'failed', failure.landed);
      if (!failure.replans) {
        for (let earlier = index; earlier >= 0; earlier--) undo(earlier);
        outcome = 'compensated';
        break;
      }
      undo(index);
    }
    for (let round = 0; round < rounds; round++) forward(index, round, 'ok');
  }
  if (notifies) schedule('notify', '', ['ok'], () => effects.push({ step: 'notify', type: 'done' }));

  const pairs = steps.map((_, index) => [
    `s${index}`,
    planted && plant.kind === 'no-compensation' && plant.step % steps.length === index ? null : `u${index}`,
  ]);
  const declared = { steps: { ...Object.fromEntries(pairs), notify: null }, harmless: ['notify'] };
  return { planted, journal: { ...declared, plan: { faults: [] }, entries, effects, outcome, left: [] } };
}

/** The saga's journal, with its clean trial as the baseline, and whether the mistake had a chance to show. */
export function modelJournal(saga, plant, { inferred = false } = {}) {
  const read = (journal) => (inferred ? { ...journal, effects: undefined } : journal);
  const clean = { ...saga, steps: saga.steps.map((each) => ({ ...each, retries: 0 })), failure: {} };
  const baseline = baselineOf(read(execute(clean).journal));
  const { journal, planted } = execute(saga, plant);
  return { planted, journal: read({ ...journal, baseline }) };
}
