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
import { inputCodes } from './inputs.js';
import { Observer } from './observe.js';
import { outcomeCode } from './outcome.js';
import { pairByName } from './pair-steps.js';
import type { Project } from './project.js';
import type { Services } from './services.js';
import { suiteText, type Draft } from './suite-text.js';
import { activitiesCode, findWorker } from './workers.js';
import { findWorkflows } from './workflows.js';

const DRAFT_FILE = `.saga-chaos-draft-${process.pid}.ts`;

export interface Session {
  host: Host;
  servers: RunServers;
  cleanUps: CleanUps;
}

/** A suite's text, with what kept it from being tried, if anything did. */
export interface Drafted {
  name: string;
  text: string;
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

async function inspectWorker(
  { host, servers, cleanUps }: Session,
  project: Project,
  services: Services,
): ReturnType<typeof findWorker> {
  const mark = cleanUps.mark();
  const connection = await Connection.connect({ address: servers.temporal.address });
  const { env } = await setUpWorld(host, servers, connection, {
    definition: services,
    source: 'init',
    file: resolve(DRAFT_FILE),
  });
  return findWorker(host, project, { env, temporal: servers.temporal }).finally(() => cleanUps.run(mark));
}

/** Takes what it can from the project's worker, its types and its samples, and the rest from running its saga. */
export async function draftSuite(session: Session, project: Project, services: Services): Promise<Drafted> {
  const { file, workers, problems } = await inspectWorker(session, project, services);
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
      workflow,
      services,
      ...(file ? { worker: { file, facts: facts! } } : { activities: activitiesCode(project) }),
      input: inputCodes(workflow.args, false)[0]!,
      interacts: workflow.messages.length > 0,
      outcome: outcomeCode(undefined, []),
      pairing: { steps: { yourStep: null }, reads: [], harmless: [], byName: [] },
    }));

  const first = { name: workflows[0].name, text: suiteText(drafts[0]!) };
  session.host.onClose(() => rmSync(DRAFT_FILE, { force: true }));
  writeFileSync(DRAFT_FILE, first.text);
  session.host.say(`Running ${first.name}, and then making each of its activities fail`);
  try {
    const suite = await loadSuite(DRAFT_FILE);
    Observer.prepare(suite);
    const learnt = await withEnvironment(session, suite, (environment) => {
      first.text = suiteText({ ...drafts[0]!, pairing: pairByName(environment.activities) });
      return new Observer(environment).learn(drafts);
    });
    return { name: learnt.workflow.name, text: suiteText(learnt) };
  } catch (error) {
    return {
      ...first,
      problem: [explain(error).replaceAll(`${DRAFT_FILE}: `, ''), ...(file ? [] : problems)].join('\n'),
    };
  }
}
