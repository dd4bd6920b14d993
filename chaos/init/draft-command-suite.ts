import { UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import { TRIAL_IDS } from '../core/plan.js';
import { unique } from '../core/unique.js';
import type { WorkerCommand } from '../core/worker-command.js';
import { observe, type Drafted } from './draft-suite.js';
import { withSample } from './histories.js';
import { inputCodes } from './inputs.js';
import { prepareDatabase } from './languages/database.js';
import { queueOf, runs, tryUntil, workerPrograms } from './languages/find-worker.js';
import type { DeclaredWorkflow } from './languages/language.js';
import type { OtherProject } from './languages/languages.js';
import { Launcher, type Tried } from './languages/launcher.js';
import { childLines, childrenOn, messageLines } from './languages/messages.js';
import { OwnServers } from './languages/own-servers.js';
import { Samples } from './languages/sample-value.js';
import { BY_ERROR } from './outcome.js';
import { pairByName, undoesNothing } from './pair-steps.js';
import type { Services } from './services.js';
import type { Session } from './start-project.js';
import type { Draft } from './draft.js';
import { SAGA_WORDS, type FoundWorkflow } from './workflows.js';

/** Each round mends what kept the last from completing. */
const MOST_ROUNDS = 8;
const MOST_PROBLEMS = 2;
const MOST_WORKFLOWS = 3;

const textOf = ({ code }: DeclaredWorkflow): string => code.map(({ text }) => text).join('\n');
const scoreOf = (declared: DeclaredWorkflow): number => textOf(declared).match(SAGA_WORDS)?.length ?? 0;

function described(declared: DeclaredWorkflow, samples: Samples): FoundWorkflow {
  return {
    ...{ name: declared.name, file: '', score: scoreOf(declared) },
    args: declared.parameters.map((field) => [field.name, samples.of(field)]),
    messages: messageLines(declared, samples),
    words: new Set(textOf(declared).match(/\w+/g)),
  };
}

/** One that a wrapper of the project's defines, or that a dynamic workflow takes. */
const undeclared = (name: string, all: DeclaredWorkflow[]): DeclaredWorkflow => ({
  ...{ parameters: [], messages: [], code: [], ...all.find(({ dynamic }) => dynamic) },
  name,
});

/** The workflows that a worker has, the likeliest saga first. */
function offeredBy(worker: Tried, declared: DeclaredWorkflow[]): DeclaredWorkflow[] {
  const known = declared.filter(({ name }) => queueOf(worker, name) !== undefined);
  const listed = unique([...worker.workflows.values()].flatMap((names) => names ?? []));
  const others = listed.filter((name) => !known.some((each) => each.name === name));
  return [...known, ...others.map((name) => undeclared(name, []))];
}

/** Runs the saga, and mends what it is seen to lack: a server, a variable, another worker, or a message to a child. */
async function observeAndMend(
  launcher: Launcher,
  worker: Tried,
  draft: Draft,
  linesFor: (id: string, type: string, handle: string) => string[],
): Promise<Drafted> {
  const { session, code } = launcher;
  const servers = new OwnServers(launcher, worker);
  const command = draft.command!;
  const signalled = new Set<string>();

  async function addWorker(failure: string): Promise<boolean> {
    const [, queue] = /on the queue "(.*?)", but/.exec(failure) ?? [];
    const polls = ({ program, workflows, activityQueues }: Tried): boolean =>
      !command.command.includes(program.command) &&
      (workflows.has(queue!) || activityQueues.includes(queue!));
    const { found } = queue ? await tryUntil(launcher, workerPrograms(code), polls) : {};
    if (found) command.command += ` & ${found.program.command}`;
    return found !== undefined;
  }

  async function addMessages(): Promise<boolean> {
    const lines = [...(await childrenOn(session.servers.temporal))]
      .sort()
      .flatMap(([id, type]) =>
        signalled.has(id) ? [] : linesFor(id, type, `child${signalled.add(id).size}`),
      );
    draft.workflow.messages.push(...lines);
    draft.interacts ||= lines.length > 0;
    return lines.length > 0;
  }

  servers.offerStandIns();
  let trying: { failure: string; takeBack(helped: boolean): void } | undefined;
  async function mend(failure: string): Promise<boolean> {
    if ((await addWorker(failure)) || launcher.mend(failure)) return true;
    // A URL that is not set fails in many ways, none of which names it.
    const takeBack = servers.offerUrls();
    trying = takeBack && { failure, takeBack };
    return trying !== undefined;
  }

  for (let round = 1; ; round++) {
    const drafted = await observe(session, [draft]);
    const failure = (drafted.problem ?? drafted.draft.neverCompletes)?.replace(TRIAL_IDS, '');
    trying?.takeBack(failure !== trying.failure);
    trying = undefined;
    const waits = drafted.draft.entity?.isSeen === false || failure?.includes('did not end');
    // A child that hears nothing may also give up on a timer, and its parent then takes a shorter way.
    const leftOut = failure === undefined && Boolean(drafted.draft.unreached?.length);
    const mended = async (): Promise<boolean> =>
      (await servers.replaceStandIns()) ||
      (waits || leftOut ? addMessages() : failure !== undefined && mend(failure));
    if (round < MOST_ROUNDS && (await mended())) continue;
    servers.keepNamed();
    return drafted;
  }
}

/** For a project in Python, Go or Java: takes the workflow's input from its source, and the rest from running its worker. */
export async function draftCommandSuite(
  session: Session,
  code: OtherProject,
  services: Services,
  wanted?: string,
): Promise<Drafted> {
  const declared = code.language.workflows(code).sort((a, b) => scoreOf(b) - scoreOf(a));
  const likeliest = declared.find(({ name }) => name === (wanted ?? name));
  // A repository of several applications may have several workflows of one name.
  const namesakes = declared.filter(({ name }) => name === likeliest?.name);
  const programs = workerPrograms(code, namesakes);
  if (!programs[0])
    throw new UsageError(
      likeliest
        ? 'No program that starts a worker was found. Write a suite with a workerCommand by hand.'
        : 'No workflow was found. Run init in the folder that has your worker.',
    );

  const launcher = new Launcher(session, code, services);
  const leftOut = await prepareDatabase(launcher);
  const name = wanted ?? likeliest?.name;
  const { found, all } = await tryUntil(launcher, programs, (tried) =>
    name === undefined ? !tried.problem : queueOf(tried, name) !== undefined,
  );
  const workers = all.filter(({ problem }) => !problem);
  const worker = found ?? (wanted ? undefined : workers[0]);
  const offered = workers.flatMap((each) => offeredBy(each, declared));
  const names = unique((workers[0] ? offered : declared).map((each) => each.name));
  if (wanted && !worker && (workers[0] || !likeliest))
    throw new UsageError(`--workflow: there is no workflow "${wanted}".${nearest(wanted, names)}`);

  const samples = new Samples(code);
  const draftOf = (workflow: DeclaredWorkflow, command: WorkerCommand): Draft => {
    const own = withSample(described(workflow, samples), session.samples);
    return {
      ...{ workflow: own, services, command, leftOut, builds: launcher.builds, reached: 0 },
      others: names.filter((each) => each !== own.name),
      input: inputCodes(own.args, false)[0]!,
      interacts: own.messages.length > 0,
      outcome: BY_ERROR,
      pairing: pairByName([]),
    };
  };
  const choices = wanted
    ? [
        namesakes.find((each) => worker && runs(code, worker.program, each)) ??
          likeliest ??
          undeclared(wanted, declared),
      ]
    : worker && offeredBy(worker, declared);
  if (!worker || !choices?.[0]) {
    // One that only printed its help has not said why.
    const crashed = all.filter(({ output = '' }) => !/^\s*usage/i.test(output));
    const problem = (crashed[0] ? crashed : all)
      .flatMap((each) => each.problem ?? [])
      .slice(0, MOST_PROBLEMS)
      .join('\n');
    if (!likeliest)
      throw new UsageError(`No workflow was found. Name one with --workflow.\n${problem}`.trim());
    return {
      draft: draftOf(likeliest, { ...launcher.commandOf(programs[0]), taskQueue: 'your-task-queue' }),
      problem,
    };
  }

  const taskQueue = queueOf(worker, choices[0].name)!;
  const command = { ...launcher.commandOf(worker.program), taskQueue };
  const drafts = choices.flatMap((each) =>
    queueOf(worker, each.name) === taskQueue ? draftOf(each, command) : [],
  );
  const linesFor = (id: string, type: string, handle: string): string[] =>
    declared.flatMap((each) => (each.name === type ? childLines(id, each, samples, handle) : []));
  // The first that is seen to undo something, or else the first that runs.
  const learnt: Drafted[] = [];
  for (const draft of drafts.slice(0, MOST_WORKFLOWS)) {
    session.host.say(`Running ${draft.workflow.name}, and then making each of its activities fail`);
    const drafted = await observeAndMend(launcher, worker, draft, linesFor);
    if (!drafted.problem && !undoesNothing(drafted.draft.pairing)) return drafted;
    learnt.push(drafted);
  }
  return learnt.find(({ problem }) => !problem) ?? learnt[0]!;
}
