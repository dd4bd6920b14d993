import type { Report } from '../../core/report.js';
import { FAULT_KINDS } from '../../faults/kinds.js';
import { describeInvariant } from '../glossary.js';
import { markup, type Markup } from './markup.js';
import type { Definition, TermGroup, Terms } from './terms.js';

const WORDS = {
  trial: 'One execution of your saga, with some faults injected into it or with none.',
  invariant: 'A rule that has to hold in every trial, whatever fails.',
  finding: 'One mistake, with all the trials that show it. Its story is that of the simplest one.',
  question:
    'A fact that the harness cannot see or know, with the trials that hang on it. A line of the suite answers it.',
  point: 'A place where a fault can land: an activity, a call that it makes, or an event.',
  compensation: 'The activity that undoes a step.',
  ledger: "The services' own record of what was done and undone, as the suite's effects function reads it.",
};

const VERDICTS = {
  violated: 'The trial broke an invariant.',
  inconclusive: 'The trial could not be judged, so it counts neither as passed nor as violated.',
  unproven:
    'No invariant was seen to break, but one hangs on something that the harness cannot see or know. It raises a question.',
  skipped: 'The saga never came to the place of a planned fault, so the trial shows nothing.',
  passed: 'Every invariant that was checked held. A saga that fails and undoes its steps passes too.',
};

const OUTCOMES = {
  completed: 'The saga reported that it had done all its steps.',
  compensated: 'The saga gave up, and reported that it had undone what it had done.',
  'needs-attention': 'The saga could neither finish nor undo everything, and asked for an operator.',
  failed: 'The workflow failed, and made no claim about what it left behind.',
  terminated: 'The workflow was terminated, so none of its own code could run afterwards.',
  'timed-out': 'The workflow reached its execution time-out, so none of its own code could run afterwards.',
  unfinished: 'The saga had not come to an end when the harness stopped waiting for it.',
};

const HEADINGS: Record<TermGroup, string> = {
  word: 'Words',
  verdict: 'Verdicts: how a trial was judged',
  outcome: 'Outcomes: how a saga ended',
  invariant: 'Invariants',
  fault: 'Kinds of fault',
};

export function definitionsFor({ suites, trials }: Report): Definition[] {
  const invariants = new Set([
    ...suites.flatMap(({ invariants }) => [
      ...invariants.checked,
      ...invariants.notChecked.map(({ name }) => name),
    ]),
    ...trials.flatMap(({ violations }) => violations.flatMap(({ invariant }) => invariant ?? [])),
  ]);
  const group = (name: TermGroup, meanings: Record<string, string>): Definition[] =>
    Object.entries(meanings).map((entry) => [name, ...entry]);
  return [
    ...group('word', WORDS),
    ...group('verdict', VERDICTS),
    ...group('outcome', OUTCOMES),
    ...[...invariants].map((name): Definition => ['invariant', name, describeInvariant(name)]),
    ...FAULT_KINDS.map(({ name, description }): Definition => ['fault', name, description]),
  ];
}

export function glossarySection({ definitions }: Terms): Markup {
  const groups = Object.entries(HEADINGS).map(([group, heading]) => {
    const rows = definitions.flatMap(([own, name, meaning]) =>
      own === group ? markup`<dt>${name}</dt><dd>${meaning}</dd>` : [],
    );
    return markup`<details><summary>${heading}</summary><dl>${rows}</dl></details>`;
  });
  return markup`<div class="card">${groups}</div>`;
}
