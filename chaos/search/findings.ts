import type { Commands } from '../core/commands.js';
import { causeId, type Finding } from '../core/finding.js';
import { describePlan, slug } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import type { Violation } from '../core/verdict.js';
import { FAULT_KINDS, kindOf } from '../faults/kinds.js';
import type { FailingTrial } from './shrink.js';

/** One that leaves no race to chance. Then fewer faults, all of them fired, the more everyday kinds, which the table has first, and briefer ones. */
function size({ plan, faults, raced }: Trial): number[] {
  return [
    Number(raced ?? false),
    faults.length,
    faults.filter(({ fired }) => !fired).length,
    ...plan.faults.map((fault) => FAULT_KINDS.indexOf(kindOf(fault))),
    plan.faults.filter(({ outage, until }) => outage ?? until).length,
  ];
}

export function smallerFirst(a: Trial, b: Trial): number {
  const other = size(b);
  return (
    size(a)
      .map((value, index) => value - other[index]!)
      .find(Boolean) ?? b.id.localeCompare(a.id, 'en')
  );
}

export function groupFindings(failingTrials: FailingTrial[], commands: Commands): Finding[] {
  const shown = failingTrials.flatMap((failing) =>
    failing.smallest.violations
      .filter(({ invariant, followsFrom }) => invariant === failing.invariant && !followsFrom)
      .map((violation) => ({ ...failing, violation })),
  );
  const plain = new Set(shown.flatMap(({ violation }) => (violation.orCause ? [] : violation.cause)));
  const causeOf = ({ cause, orCause }: Violation): string =>
    orCause && plain.has(orCause) && !plain.has(cause) ? orCause : cause;
  // A trial that leaves no doubt about the cause makes the better example.
  shown.sort(
    (a, b) =>
      Number(!!a.violation.orCause) - Number(!!b.violation.orCause) || smallerFirst(a.smallest, b.smallest),
  );

  const findings = new Map<string, Finding>();
  const causes = new Set(
    shown.map(({ trial, invariant, violation }) => `${trial.suite} ${invariant}/${causeOf(violation)}`),
  );
  const isFolded = ({ trial, violation }: (typeof shown)[number]): boolean =>
    causes.has(`${trial.suite} ${violation.sameAs}`);
  for (const each of [...shown.filter((one) => !isFolded(one)), ...shown.filter(isFolded)]) {
    const { trial, smallest, violation } = each;
    const [invariant, ...cause] = isFolded(each)
      ? violation.sameAs!.split('/')
      : [each.invariant, causeOf(violation)];
    const id = `${trial.suite}/${invariant}/${slug(cause.join('/'))}`;
    const finding = findings.get(id) ?? {
      id,
      suite: trial.suite,
      invariant: invariant!,
      alsoBreaks: [],
      title: violation.title,
      expected: violation.expected,
      observed: violation.observed,
      trial: smallest.id,
      plan: describePlan(smallest.plan),
      trials: [],
      steps: [],
      causedBy: [],
      advice: violation.advice,
      ...commands(smallest.id),
    };
    if (!finding.trials.includes(trial.id)) finding.trials.push(trial.id);
    findings.set(id, finding);
    // What a user accepted was named by the finding's own trials.
    if (isFolded(each)) continue;
    finding.causedBy = [...new Set([...finding.causedBy, causeId(smallest.plan)])];
    if (violation.step && !finding.steps.includes(violation.step)) finding.steps.push(violation.step);
    for (const other of [...smallest.violations, ...trial.violations]) {
      if (other.followsFrom === invariant && !finding.alsoBreaks.includes(other.invariant))
        finding.alsoBreaks.push(other.invariant);
    }
  }
  return [...findings.values()];
}

/** The findings of trials as they are, with no shrinking. */
export function findingsIn(trials: Trial[], commands: Commands): Finding[] {
  const failingTrials = trials.flatMap((trial) =>
    trial.violations.map(({ invariant }) => ({ trial, invariant, smallest: trial })),
  );
  return groupFindings(failingTrials, commands);
}
