// A saga whose steps each make one call to a service with a ledger, acted out in memory and judged by the real invariants.
import { faultAt } from '../../dist/chaos/faults/fault-at.js';
import { FAULT_KINDS, kindOf } from '../../dist/chaos/faults/kinds.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { verdictOf } from '../../dist/chaos/invariants/verdict.js';
import { baselineOf } from '../../dist/chaos/operations/baseline.js';
import { findingsIn } from '../../dist/chaos/search/findings.js';
import { Search } from '../../dist/chaos/search/search.js';
import { trialOf } from '../../dist/chaos/trial/run-trial.js';

const ACTED = 'latency slicer reset-peer timeout limit-data down http-500 http-503 fail refuse cancel'.split(
  ' ',
);
const switchesFor = (more) =>
  Object.fromEntries(
    FAULT_KINDS.flatMap(({ name }) => ([...ACTED, ...more].includes(name) ? [] : [[name, false]])),
  );
const JUDGES = INVARIANTS.filter(({ name }) => ['once', 'atomic', 'honest', 'recovers'].includes(name));

/**
 * `calls` are the steps in order; a name that comes again is a loop. The hooks get `{ input, activity, item, fault, failed, memory }`:
 * `repeats` says whether a retry has its effect again, `gaveUp` whether a fault ends the activity for good, and
 * `cancellable` whether a cancellation stops the compensations. `site` gives the line that schedules a compensation.
 * An activity that `ignores` a failed call returns all the same, and one that is `keyless` sends no key.
 */
function actOut(
  plan,
  { calls, repeats, gaveUp, ignores, keyless, cancellable, site = () => 'loop', budget },
) {
  const [entries, effects, counts, ended, memory] = [[], [], {}, [], {}];
  let [cancelled, failed] = [false];
  const add = (entry) => entries.push({ ms: 0, ...entry });

  function strikes(at, edge, limit) {
    const index = faultAt(plan.faults, at, edge, limit ?? 4);
    const fault = plan.faults[index];
    if (!fault) return undefined;
    const { decisive, unknownOutcome } = kindOf(fault);
    add({ type: 'fault-struck', at, fault: index, decisive, unknownOutcome: unknownOutcome?.(fault) });
    add({ type: 'fault-fired', fault: index });
    cancelled ||= fault.kind === 'cancel';
    return ['latency', 'slicer', 'cancel'].includes(fault.kind) ? undefined : fault;
  }

  function activity(name, step, item, limit) {
    const occurrence = (counts[name] = (counts[name] ?? 0) + 1);
    const isUndo = name !== step;
    const facts = { input: plan.input, activity: name, item, failed, memory };
    let [landed, fault] = [false];
    for (let attempt = 1; attempt <= (limit ?? Infinity); attempt++) {
      const at = { activity: name, occurrence, attempt };
      const started = { maximumAttempts: limit, temporalAttempt: attempt, args: `${plan.input} ${item}` };
      add({
        type: 'attempt-started',
        at,
        ...started,
        follows: [...new Set(ended)],
        site: isUndo ? site(facts) : name,
      });
      const earlier = fault;
      if (!(fault = strikes(at, 'before', limit))) {
        const call = { ...at, call: `POST /${name}`, nth: 1 };
        add({ type: 'call', at: call, protocol: 'http', writes: true, watched: true });
        fault = strikes(call, undefined, limit);
        if (!fault || fault.side === 'reply' || fault.kind === 'http-500') {
          const operation = String(item);
          const isDone = effects.some((row) => row.step === step && row.operation === operation);
          if (!landed || repeats?.({ ...facts, fault: earlier }))
            effects.push({ step, operation, type: !isUndo ? 'done' : isDone ? 'undone' : 'nothing-to-undo' });
          landed = true;
          add({
            type: 'exchange',
            at: call,
            status: 200,
            applied: true,
            write: { key: keyless?.(facts) ? undefined : name },
            tokens: 0,
            fits: [],
          });
        }
        add({ type: 'call-ended', at: call, error: fault?.kind, applied: !fault });
        if (ignores?.(facts)) fault = undefined;
        add({ type: 'attempt-ran', at, runs: 1, result: fault ? 'failed' : 'ok' });
        fault ??= strikes(at, 'after', limit);
      }
      const isFinal = fault && (fault.kind === 'refuse' || gaveUp?.({ ...facts, fault }));
      add({
        type: 'attempt-ended',
        at,
        result: isFinal ? 'refused' : fault ? 'failed' : 'ok',
        error: fault && 'no',
      });
      if (!fault || isFinal) break;
    }
    ended.push(name);
    return !fault;
  }

  const last = calls.findIndex((step, item) => !activity(step, step, item, 3) || cancelled);
  [failed, cancelled] = [calls[last], false];
  for (let item = last; item >= 0; item--) {
    if (cancelled && cancellable?.({ failed })) break;
    activity(`un${calls[item]}`, calls[item], item);
  }
  const steps = Object.fromEntries(calls.map((step) => [step, `un${step}`]));
  return {
    plan,
    steps,
    entries,
    effects,
    left: [],
    limits: budget,
    outcome: last < 0 ? 'completed' : 'compensated',
  };
}

/** Searches the saga. With `streams`, the runner asks for plans one by one, eight at a time. */
export async function searchSaga(
  saga,
  { inputs = ['first'], streams = true, maxTrials = Infinity, ...options } = {},
) {
  const [journals, baselines, ran, trials, notes] = [new Map(), new Map(), [], [], []];
  function run(plan, { sharedBy, reported, each } = {}) {
    const journal = { ...actOut(plan, saga), baseline: baselines.get(plan.input) };
    const trial = {
      ...trialOf('shop', { journal }),
      ...verdictOf(journal, JUDGES),
      shared: sharedBy?.(plan),
    };
    journals.set(trial, journal);
    ran.push(trial);
    if (reported?.(trial, journal) ?? true) trials.push(trial);
    each?.(trial, journal);
    return trial;
  }
  async function drain(feed, given) {
    const underWay = [];
    do {
      for (let plan; underWay.length < 8 && !given.stop() && (plan = feed.next());) underWay.push(plan);
    } while (underWay.length > 0 && run(underWay.shift(), given));
  }
  const runner = {
    journal: (trial) => journals.get(trial),
    run: async (_, plans, given) => plans.map((plan) => run(plan, given)),
    drain: streams ? drain : undefined,
  };
  const clean = inputs.map((input) => run({ input, faults: [] }));
  for (const trial of clean) baselines.set(trial.plan.input, baselineOf(journals.get(trial)));
  const limits = { trialsLeft: () => maxTrials - ran.length, stop: () => options.stopAt?.(ran) ?? false };
  const search = new Search(
    runner,
    {
      suite: 'shop',
      seed: 1,
      faults: switchesFor(saga.kills ? ['worker-kill'] : []),
      note: (text) => notes.push(text),
      ...limits,
      ...options,
    },
    clean,
  );
  await search.run();
  const findings = findingsIn(trials, () => ({}));
  return {
    ran,
    trials,
    journals,
    notes,
    levels: search.levels,
    findings,
    ids: findings.map(({ id }) => id).sort(),
  };
}
