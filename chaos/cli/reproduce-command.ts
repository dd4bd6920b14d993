// `replay --reproduce`: makes plans of a history, runs them, and says how close they came.
import { command } from '../core/commands.js';
import { UsageError } from '../core/errors.js';
import { describePlan, trialId, type Plan } from '../core/plan.js';
import { printable } from '../core/printable.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { compareTrial, showsSomething, type Comparison } from '../run/incident/compare-trial.js';
import { incidentPlans, type IncidentPlans } from '../run/incident/incident-plans.js';
import type { RunOptions } from '../run/options.js';
import type { ReplayOptions } from './replay-options.js';
import { runCommand } from './run-command.js';

type Tried = Comparison & { trial: Trial };

const say = (lines: string[]): void => console.error(lines.map(printable).join('\n'));
const indented = (lines: string[]): string[] => lines.map((line) => `    ${line}`);

function introduction(file: string, { suite, plans, outcome, masked }: IncidentPlans): string[] {
  const { like, args } = plans[0]!.recorded!;
  const faultsOf = (plan: Plan): string[] => indented(describePlan(plan));
  return [
    `${file} is a history of ${suite.definition.workflow}${outcome ? `, which ended as "${outcome}"` : ''}.`,
    args
      ? `The trials get its input, with ids of their own wherever the suite's input "${like}" has them.`
      : `The trials get the suite's input "${like}" in place of the history's.`,
    ...(masked
      ? ["Secrets in the input are masked. Where the suite's input has the same field, its value is used."]
      : []),
    '',
    ...(plans.length === 1
      ? ['The plan:', ...faultsOf(plans[0]!)]
      : [
          'A history does not show whether an attempt had done its work by the time it failed or was stopped.',
          'The first plan takes it that it had not:',
          ...faultsOf(plans[0]!),
          'The second plan takes it that it had:',
          ...faultsOf(plans[1]!),
        ]),
    '',
  ];
}

function conclusion({ incident, notes, plans }: IncidentPlans, tried: Tried[], folder?: string): string[] {
  const lacking = [...incident.gaps, ...notes];
  const name = (index: number): string => `The ${tried.length > 1 ? ['first ', 'second '][index] : ''}trial`;
  const pins = tried
    .filter(showsSomething)
    .map(({ trial }) => command('pin', trial.id, ...(folder === undefined ? [] : ['--run', folder])));
  return [
    '',
    ...tried.flatMap(({ differences, trial }, index) =>
      differences.length === 0
        ? `${name(index)} went as the history did, and ended as "${trial.outcome}".`
        : [`${name(index)} did not go as the history did.`, ...indented(differences)],
    ),
    ...(lacking.length > 0 ? ['', 'Not reproduced:', ...indented(lacking)] : []),
    ...(pins.length > 0
      ? [
          '',
          plans[0]!.recorded!.args
            ? "To keep this as a regression test, pin it. That writes the history's input into a file, so check it for personal data."
            : 'To keep this as a regression test, pin it.',
          ...indented(pins),
        ]
      : []),
  ];
}

export async function reproduceCommand(files: string[], options: ReplayOptions): Promise<number> {
  if (options.workflows !== undefined || options.inspect)
    throw new UsageError(
      '--reproduce runs a whole suite, so it cannot be used with --workflows or --inspect.',
    );
  // Whatever the suite prints as it loads must not end up inside a report.
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const made = await incidentPlans(files, options).finally(() => (process.stdout.write = write));
  const { suite, plans, incident, notes } = made;
  say(introduction(files.join(' with '), made));

  // They have no earlier verdict, so each is said to pass or to fail, and never to be fixed.
  const replay = plans.map((plan) => ({
    id: trialId(suite.name, plan),
    suite: suite.name,
    plan,
    verdict: 'inconclusive' as const,
  }));
  let tried: Tried[] = [];
  const review: RunOptions['review'] = (report, journalOf) => {
    tried = replay
      .flatMap(({ id }) => report.trials.find((trial) => trial.id === id) ?? [])
      .map((trial) => ({ trial, ...compareTrial(made, journalOf(trial)) }));
    report.suites[0]!.notes.push(...[...incident.gaps, ...notes].map((note) => `Not reproduced: ${note}`));
    if (tried.length > 0 && tried.every(({ trial, missed }) => brokeNothing(trial) && missed))
      report.error ??=
        'No invariant broke, but no trial failed as the history did, so this does not show that the saga copes.';
  };
  const exitCode = await runCommand([suite.source], { ...options, seed: 1, concurrency: 2, replay, review });
  if (tried.length > 0) say(conclusion(made, tried, options.output));
  return exitCode;
}
