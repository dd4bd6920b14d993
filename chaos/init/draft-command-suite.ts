import { resolve } from 'node:path';
import { explain, UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import type { WorkerCommand } from '../core/worker-command.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { codeOf, quoted } from './code-text.js';
import { observe, type Drafted } from './draft-suite.js';
import { inputCodes } from './inputs.js';
import type { DeclaredWorkflow, Field, Start } from './languages/language.js';
import type { OtherProject } from './languages/languages.js';
import { sampleValue } from './languages/sample-value.js';
import { temporalSettings } from './languages/settings.js';
import { BY_ERROR } from './outcome.js';
import { pairByName } from './pair-steps.js';
import type { Services } from './services.js';
import { withEnvironment, type Session } from './start-project.js';
import type { Draft } from './suite-text.js';
import { REFUSALS, SAGA_WORDS, type FoundWorkflow } from './workflows.js';

const MOST_STARTS = 3;

function described({ language, sources }: OtherProject, declared: DeclaredWorkflow): FoundWorkflow {
  const all = [...sources.values()].join('\n');
  const { name, parameters, messages, code } = declared;
  const value = (field: Field): unknown => sampleValue(language, all, field);
  return {
    name,
    file: '',
    args: parameters.map((field) => [field.name, value(field)]),
    messages: messages.flatMap(({ kind, name, parameters }) => {
      const args = parameters.map((field) => codeOf(value(field)));
      const rest = kind === 'signal' ? args : [`{ args: [${args.join(', ')}] }`];
      return REFUSALS.test(name) ? [] : `await workflow.${kind}(${[quoted(name), ...rest].join(', ')});`;
    }),
    words: new Set(code.match(/\w+/g)),
    score: code.match(SAGA_WORDS)?.length ?? 0,
  };
}

/** Starts a worker, to see which queues it takes workflows from. */
function queuesOf(session: Session, services: Services, workerCommand: WorkerCommand): Promise<string[]> {
  const definition = { ...services, workerCommand, workflow: '', steps: {} };
  const suite: LoadedSuite = {
    name: 'init',
    source: 'init',
    file: resolve('init'),
    workerFiles: [],
    inputs: {},
    definition,
  };
  return withEnvironment(session, suite, ({ workflowQueues = [] }) => Promise.resolve(workflowQueues));
}

/** Of a worker with several, the queue that its code names last before the workflow. */
function likeliestQueue(queues: string[], { symbol }: DeclaredWorkflow, code: string): string {
  const before = code.slice(0, code.lastIndexOf(symbol));
  return queues.toSorted((a, b) => before.lastIndexOf(b) - before.lastIndexOf(a))[0]!;
}

/** For a project in Python, Go or Java: takes the workflow from its text, and the rest from running its worker. */
export async function draftCommandSuite(
  session: Session,
  project: OtherProject,
  services: Services,
  wanted?: string,
): Promise<Drafted> {
  const { language, sources } = project;
  const all = language
    .workflows(sources)
    .map((declared) => ({ declared, workflow: described(project, declared) }))
    .sort((a, b) => b.workflow.score - a.workflow.score);
  const names = [...new Set(all.map(({ workflow }) => workflow.name))];
  const [first, ...rest] = all.filter(({ workflow }) => workflow.name === (wanted ?? workflow.name));
  if (wanted && !first)
    throw new UsageError(`--workflow: there is no workflow "${wanted}".${nearest(wanted, names)}`);
  if (!first) throw new UsageError('No workflow was found. Run init in the folder that has your worker.');

  const has = ({ file }: Start, { symbol }: DeclaredWorkflow): boolean =>
    new RegExp(`\\b${symbol}(Impl)?\\b`).test(sources.get(file)!);
  const starts = language
    .starts(sources)
    .sort((a, b) => Number(has(b, first.declared)) - Number(has(a, first.declared)));
  if (!starts[0])
    throw new UsageError(
      'No program that starts a worker was found. Write a suite with a workerCommand by hand.',
    );

  const problems: string[] = [];
  function draftsFor(start: Start, command: WorkerCommand): Draft[] {
    return [first!, ...rest.filter(({ declared }) => has(start, declared))].map(({ workflow }) => ({
      ...{ workflow, services, command, leftOut: [], reached: 0 },
      others: names.filter((name) => name !== workflow.name),
      input: inputCodes(workflow.args, false)[0]!,
      interacts: workflow.messages.length > 0,
      outcome: BY_ERROR,
      pairing: pairByName([]),
    }));
  }
  const commandOf = ({ command, file, env }: Start): WorkerCommand => ({
    ...{ command, taskQueue: '', timeout: language.timeout },
    ...(env ? { env } : temporalSettings(project, sources.get(file)!)),
  });

  for (const start of starts.slice(0, MOST_STARTS)) {
    const command = commandOf(start);
    session.host.say(`Starting \`${command.command}\``);
    const queues = await queuesOf(session, services, command).catch(
      (error: unknown) => void problems.push(explain(error)),
    );
    if (!queues) continue;
    session.host.say(`Running ${first.workflow.name}, and then making each of its activities fail`);
    const taskQueue = likeliestQueue(queues, first.declared, sources.get(start.file)!);
    return observe(session, draftsFor(start, { ...command, taskQueue }));
  }
  const [draft] = draftsFor(starts[0], { ...commandOf(starts[0]), taskQueue: 'your-task-queue' });
  return { draft: draft!, problem: problems.join('\n') };
}
