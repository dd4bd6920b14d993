// Where `atomic` hangs on something that was not seen, or on what the saga's authors meant.
import { groupBy } from '../core/group-by.js';
import type { Journal } from '../core/journal.js';
import { inWords } from '../core/printable.js';
import { accountOf } from '../operations/account.js';
import {
  callsOf,
  isNamed,
  isOfRequests,
  lastAttempt,
  type Call,
  type Effect,
} from '../operations/operation.js';
import { type Step } from '../operations/steps.js';
import { keyReuse } from '../operations/undoing.js';
import { endStateOf, leftBehind } from './end-state.js';
import type { OwnDoubt } from './invariant.js';
import { newSteps } from './required.js';
import { surplusIn } from './surplus.js';
import { describeEffects, describeThing, namesOf, sentence } from './wording.js';

const about = ({ name }: Step): Pick<OwnDoubt, 'about' | 'activity'> => ({ about: name, activity: name });

/** Compensations mostly run in reverse, so each activity is paired with the latest step that is left for it. */
function unlistedUndos(journal: Journal): OwnDoubt[] {
  const { reactions, steps, byActivity, outcome } = accountOf(journal);
  const open = [...steps.values()]
    .filter(
      ({ undos, basis, undone, made, name }) =>
        undos.length === 0 &&
        (basis === 'ledger' ? undone : made.length > 0) &&
        !journal.harmless?.includes(name),
    )
    .sort((a, b) => (b.operations[0]?.place ?? 0) - (a.operations[0]?.place ?? 0));
  return (outcome === 'completed' ? [] : reactions).flatMap((activity, index) => {
    const { follows } = byActivity.get(activity)![0]!;
    const step = open[index] ?? open.find(({ name }) => follows.includes(name));
    if (!step) return [];
    const seen = `${activity} ran once the saga had turned back. The suite does not list it, and gives ${step.name} no compensation.`;
    return { topic: 'undo', about: activity, activity, step: step.name, seen };
  });
}

function unsureStep(journal: Journal, step: Step): OwnDoubt[] {
  const { name, standing, undos, operations } = step;
  const topic = standing.find(({ doubt }) => doubt)?.doubt ?? 'unseen';
  if (topic === 'declined')
    return [
      {
        ...about(step),
        topic,
        seen: `The saga turned back at ${name} with no fault on it, and did not undo it. Before that, ${describeEffects(step.made)}.`,
      },
    ];
  if (topic === 'stays')
    return standing.map((effect) => ({
      ...{ topic, about: effect.thing, activity: name },
      seen: `When ${name} ran, ${describeThing([{ ...effect, doubt: undefined }])}. ${inWords(undos)} then changed nothing there.`,
    }));
  const undoing = undos.flatMap((undo) => accountOf(journal).byActivity.get(undo) ?? []);
  const reused = undoing.map(keyReuse(operations)).find(Boolean);
  if (reused) {
    const seen = `${reused.at.activity} sent ${reused.at.call} under the idempotency key of ${name}. A service may take that for a repeat, and undo nothing.`;
    return [{ ...about(step), topic: 'unseen', seen }];
  }
  if (step.oddResult) {
    const seen = `${inWords(undos)} made no write that we can read, and did not return what it does in its other runs. So it may not have undone ${name}.`;
    return [{ ...about(step), topic: 'unseen', seen }];
  }
  const wasSeen = (effect: Effect): boolean =>
    !step.made.find(({ place, thing }) => place === effect.place && thing === effect.thing)?.doubt;
  const seen =
    undoing.length > 0 && standing.some(wasSeen)
      ? `The calls of ${inWords(undos)} do not show whether ${name} was undone in full.`
      : callsOf(operations).length > 0 && step.basis !== 'unseen'
        ? `A write of ${name} got no answer that says whether it took effect, and the saga ended as "${accountOf(journal).outcome}".`
        : `${name} failed partway and was not undone. It made no write that we can read.`;
  return [{ ...about(step), topic: 'unseen', seen }];
}

/** A step whose every write is refused even with no fault would otherwise never be missed. */
function alwaysRefused({ plan, harmless }: Journal, step: Step): OwnDoubt[] {
  const [last] = step.operations.slice(-1);
  if (
    plan.faults.length > 0 ||
    step.basis === 'ledger' ||
    !step.listed ||
    step.made.length > 0 ||
    last?.workflowSaw !== 'value'
  )
    return [];
  const refused = callsOf([last]).find(
    ({ exchange, at }) =>
      exchange?.write && !exchange.applied && !isNamed(harmless, { at, thing: step.name }),
  );
  if (!refused) return [];
  const seen = `With no fault, the service answered ${refused.at.call} with ${refused.exchange!.write!.status}, and ${step.name} returned all the same.`;
  return [{ ...about(step), topic: step.undos.length > 0 ? 'unseen' : 'optional', seen }];
}

/** Items of a loop that share a key would be lost in the clean trial too, and so never be missed. */
function oneKeyForAll({ plan }: Journal, step: Step): OwnDoubt[] {
  if (plan.faults.length > 0 || !isOfRequests(step.basis)) return [];
  const keyed = callsOf(step.operations).filter(({ exchange }) => exchange?.applied && exchange.write?.key);
  const byKey = groupBy(keyed, ({ exchange }) => `${exchange!.write!.resource} ${exchange!.write!.key}`);
  const distinct = (calls: Call[], of: (call: Call) => unknown): number => new Set(calls.map(of)).size;
  const shared = [...byKey.values()].find(
    (calls) =>
      distinct(calls, ({ exchange }) => exchange!.write!.content) > 1 &&
      distinct(calls, ({ at }) => `${at.occurrence} ${at.nth}`) > 1 &&
      distinct(calls, ({ exchange }) => exchange!.write!.id) === 1,
  );
  if (!shared) return [];
  const seen = `With no fault, ${step.name} sent ${shared[0].at.call} ${shared.length} times, with different contents under one idempotency key. A service may apply only the first.`;
  return [{ ...about(step), topic: 'unseen', seen }];
}

/** A workflow that just fails only has to be safe to retry. One that deals with the failure has chosen what stays. */
function keptOnPurpose(journal: Journal): OwnDoubt[] {
  const { operations } = accountOf(journal);
  const failed = operations.find(({ workflowSaw }) => workflowSaw !== 'value');
  if (!failed || journal.allOrNothing) return [];
  const failedAt = lastAttempt(failed).place;
  // What follows a child's failure does not name the activity, so a step that is taken again counts too.
  const next = operations.find(
    ({ activity, follows, place }) =>
      place > failedAt && (follows.includes(failed.activity) || follows.includes(activity)),
  );
  if (!next) return [];
  return leftBehind(journal)
    .filter((step) => step.operations.every(({ place }) => place < next.place))
    .map((step) => ({
      ...{ ...about(step), topic: 'stays' },
      seen: `${failed.activity} failed. The saga went on to ${next.activity} and gave up, and nothing undid ${step.name}.`,
    }));
}

export function atomicDoubts(journal: Journal): OwnDoubt[] {
  const { steps, outcome } = accountOf(journal);
  const { skipped, mayStay, unsure, past } = endStateOf(journal);
  if (outcome === 'needs-attention' || past) return [];
  const undos = unlistedUndos(journal);
  const instead = namesOf(newSteps(journal));
  return [
    ...undos,
    ...unsure.flatMap((step) => unsureStep(journal, step)),
    ...(outcome === 'completed'
      ? [...steps.values()].flatMap((step) => [
          ...alwaysRefused(journal, step),
          ...oneKeyForAll(journal, step),
        ])
      : []),
    ...skipped.map(({ step }): OwnDoubt => {
      const what = step.operations.length > 0 ? `${step.name} failed` : `${step.name} was not run`;
      const took = instead.length > 0 ? `ran ${inWords(instead)} and completed` : 'completed without it';
      return { ...about(step), topic: 'optional', seen: `${what}, and the saga ${took}.` };
    }),
    ...(undos.length > 0 ? [] : mayStay).map(({ step, undone }): OwnDoubt => ({
      ...{ ...about(step), topic: 'stays' },
      seen: `${undone.name} was undone, but nothing undid ${step.name}${step.basis === 'ledger' ? '' : `: ${describeEffects(step.standing)}`}.`,
    })),
    ...(undos.length > 0 ? [] : keptOnPurpose(journal)),
    ...surplusIn(journal).flatMap(({ step, effects, form }): OwnDoubt | [] => {
      if (form === 'count') return [];
      const seen =
        form === 'content'
          ? `An earlier activity met a fault, and returned normally in the end. ${step.name} then made ${effects[0]!.thing} with other contents than it does with no fault.`
          : `${sentence(describeThing(effects))} With no fault, ${step.name} does not do that.`;
      return { topic: 'extra', about: effects[0]!.thing, activity: step.name, seen };
    }),
  ];
}
