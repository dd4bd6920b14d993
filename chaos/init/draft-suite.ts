import { rmSync, writeFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { CleanUps } from '../run/clean-ups.js';
import { startEnvironment, type SuiteEnvironment } from '../run/environment.js';
import { loadSuite } from '../run/load-suite.js';
import { setUpWorld } from '../run/set-up-world.js';
import type { RunServers } from '../servers/servers.js';
import { findModule } from '../suite/find-module.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { activityResults, ANY_RESULT } from './activities.js';
import { inputCodes } from './inputs.js';
import { lacksService, Observer } from './observe.js';
import { outcomeCode } from './outcome.js';
import { pairByName } from './pair-steps.js';
import type { Project } from './project.js';
import type { Services } from './services.js';
import { suiteText, type Draft } from './suite-text.js';
import { activitiesCode, findWorkers, type FoundWorkers } from './workers.js';
import { findWorkflows } from './workflows.js';

const DRAFT_FILE = `.saga-chaos-draft-${process.pid}.ts`;

export interface Session {
  host: Host;
  servers: RunServers;
  cleanUps: CleanUps;
}

export interface Drafted {
  draft: Draft;
  /** Why the saga could not be run with its own activities. */
  problem?: string;
}

/** The modules that may export workflows, in a project whose worker does not say. */
export function workflowModules(project: Project): string[] {
  const files = project.filesWith(/['"]@temporalio\/workflow['"]/);
  const wrapped = project
    .filesWith(/export/)
    .filter(
      (file) =>
        /workflow/i.test(file) &&
        !/@temporalio\/(client|worker|activity)|@nestjs/.test(project.texts.get(file)!),
    );
  return [...new Set([...files, ...wrapped])];
}

/** Starts a suite's services and its worker, and stops them once `work` is done. */
export async function withEnvironment<T>(
  { host, servers, cleanUps }: Session,
  suite: LoadedSuite,
  work: (environment: SuiteEnvironment) => Promise<T>,
): Promise<T> {
  const mark = cleanUps.mark();
  const connection = await Connection.connect({ address: servers.temporal.address });
  try {
    return await work(
      await startEnvironment(host, servers, suite, { connection, mostAlone: 1, realWaits: false }),
    );
  } finally {
    await cleanUps.run(mark);
  }
}

/** Takes from `services` the part that an error is about, and returns its name. */
function dropFailed(services: Services, error: string): string | undefined {
  if (error.startsWith('migrations:') && services.migrations) {
    const patterns = [services.migrations].flat();
    services.migrations = patterns.length > 1 ? patterns[0] : undefined;
    return patterns.at(-1);
  }
  const [commands, servers] = [[services.prepare ?? []].flat(), [services.webServer ?? []].flat()];
  const failed = [...commands, ...servers.map(({ command }) => command)].find((each) =>
    error.includes(`\`${each}\``),
  );
  const without = <T>(all: T[]): T[] | undefined => (all.length > 0 ? all : undefined);
  if (!failed) return undefined;
  services.prepare = without(commands.filter((command) => command !== failed));
  services.webServer = without(servers.filter(({ command }) => command !== failed));
  return `\`${failed}\``;
}

/** Starts the services, less any that fail, and runs the project's worker against them. */
async function inspectWorkers(
  { host, servers, cleanUps }: Session,
  project: Project,
  services: Services,
  needed: string[],
): Promise<FoundWorkers & { leftOut: string[] }> {
  const connection = await Connection.connect({ address: servers.temporal.address });
  const suite = { definition: services, source: 'init', file: resolve(DRAFT_FILE) };
  for (const leftOut: string[] = []; ;) {
    const mark = cleanUps.mark();
    try {
      const { env } = await setUpWorld(host, servers, connection, suite);
      return { leftOut, ...(await findWorkers(host, project, { env, temporal: servers.temporal }, needed)) };
    } catch (error) {
      const failed = dropFailed(services, explain(error));
      if (!failed) throw error;
      host.say(explain(error));
      leftOut.push(failed);
    } finally {
      await cleanUps.run(mark);
    }
  }
}

/** Runs the first draft's suite, and learns from the best of the drafts. `problem` says why that could not be done. */
async function observe(session: Session, drafts: Draft[]): Promise<Drafted> {
  let draft = drafts[0]!;
  // A module is imported only once, so each draft needs a name of its own.
  const file = draft.stubs ? DRAFT_FILE.replace('.ts', '-stubs.ts') : DRAFT_FILE;
  session.host.onClose(() => rmSync(file, { force: true }));
  writeFileSync(file, suiteText(draft));
  try {
    const suite = await loadSuite(file);
    Observer.prepare(suite);
    return await withEnvironment(session, suite, async (environment) => {
      draft = { ...draft, pairing: pairByName(environment.activities) };
      return { draft: await new Observer(environment).learn(drafts.map((each) => ({ ...each }))) };
    });
  } catch (error) {
    return { draft, problem: explain(error).replaceAll(`${file}: `, '') };
  }
}

/** Takes what it can from the project's worker, its types and its samples, and the rest from running its saga. */
export async function draftSuite(session: Session, project: Project, services: Services): Promise<Drafted> {
  const results = activityResults(project);
  const { files, workers, env, problems, leftOut } = await inspectWorkers(
    session,
    project,
    services,
    Object.keys(results),
  );
  if (files.length > 0 && Object.keys(env).length > 0) services.env = { ...services.env, ...env };
  const bundled = workers
    .flatMap(({ workflowsPath }) => (workflowsPath && findModule(workflowsPath)) || [])
    .map((each) => relative('', each));
  const own = findWorkflows(project, [...new Set(bundled)]);
  const workflows = own.length > 0 ? own : findWorkflows(project, workflowModules(project));
  if (!workflows[0])
    throw new UsageError(
      ['No workflow was found. Run init in the package that has your worker.', ...problems].join('\n'),
    );

  const facts =
    workers.find(
      ({ workflowsPath }) => workflowsPath && findModule(workflowsPath) === resolve(workflows[0]!.file),
    ) ?? workers[0];
  const drafts = workflows
    .filter((workflow) => workflow.file === workflows[0]!.file)
    .map((workflow): Draft => ({
      ...{ workflow, services, leftOut, reached: 0 },
      ...(facts ? { worker: { files, facts } } : { activities: activitiesCode(project) }),
      input: inputCodes(workflow.args, false)[0]!,
      interacts: workflow.messages.length > 0,
      outcome: outcomeCode(undefined, []),
      pairing: { steps: { yourStep: null }, reads: [], harmless: [], byName: [], unpaired: [] },
    }));

  session.host.say(`Running ${workflows[0].name}, and then making each of its activities fail`);
  const real = await observe(session, drafts);
  const failure =
    real.problem ?? (real.draft.neverCompletes && `With no fault, ${real.draft.neverCompletes}`);
  if (!failure) return real;
  const problem = (facts || problems.length === 0 ? [failure, ...problems] : problems).join('\n');

  // The workflow's own logic can be tested even so.
  const names = Object.keys(results).length > 0 ? [] : workers.flatMap(({ activities }) => activities);
  const stubs = { ...results, ...Object.fromEntries(names.map((name) => [name, ANY_RESULT])) };
  if (Object.keys(stubs).length > 0) {
    session.host.say('It did not complete. Running it with stubs in place of its activities');
    const stubbed = await observe(
      session,
      drafts.map((draft) => ({ ...draft, stubs })),
    );
    const needed = real.problem ?? (lacksService(failure) || stubbed.draft.reached > real.draft.reached);
    if (needed && !stubbed.problem && !stubbed.draft.neverCompletes) return { draft: stubbed.draft, problem };
  }
  return { draft: real.draft, problem: real.problem && problem };
}
