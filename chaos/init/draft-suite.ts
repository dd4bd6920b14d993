import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { explain, UsageError } from '../core/errors.js';
import { inWords } from '../core/printable.js';
import { nearest } from '../core/nearest.js';
import { loadSuite } from '../run/load-suite.js';
import { findModule } from '../suite/find-module.js';
import type { WorkerFacts } from '../worker/inspect-main.js';
import { activityResults, ANY_RESULT } from './activities.js';
import { CHANGED_FILES, keepDataFiles } from './data-files.js';
import { oneOrMore } from './database-set-up.js';
import { DraftRunner, lacksReply, lacksService } from './draft-runner.js';
import type { Draft } from './draft.js';
import { withSample } from './histories.js';
import { inputCodes } from './inputs.js';
import { Observer } from './observe.js';
import { BY_ERROR } from './outcome.js';
import { readText } from './package.js';
import { Pace } from './pace.js';
import { pairByName } from './pair-steps.js';
import type { Project } from './project.js';
import type { Services } from './services.js';
import { sourceOf } from './source-of.js';
import { inspectWorkers, withEnvironment, type Session } from './start-project.js';
import { storeVariables } from './stores.js';
import { seedFileOf, suiteText } from './suite-text.js';
import { urlsFor, valuesFor } from './variables.js';
import { activitiesCode } from './workers.js';
import { findWorkflows } from './workflows.js';

const MOST_ROUNDS = 3;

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

async function observeOnce(session: Session, given: Draft[]): Promise<Drafted & Pick<Observer, 'first'>> {
  const drafts = given.map((each): Draft => ({ ...each, kept: session.kept }));
  let draft = drafts[0]!;
  let observer: Observer | undefined;
  // A module is imported only once, so each draft needs a name of its own.
  const file = `.saga-chaos-draft-${randomUUID()}.ts`;
  session.host.onClose(() => rmSync(file, { force: true }));
  // The project has been built already.
  writeFileSync(file, suiteText({ ...draft, builds: [] }));
  try {
    const suite = await loadSuite(file);
    DraftRunner.prepare(suite);
    return await withEnvironment(session, suite, async (environment) => {
      draft = { ...draft, pairing: pairByName(environment.activities) };
      const pace = new Pace(session.host.say);
      session.host.onClose(() => pace.stop());
      observer = new Observer(new DraftRunner(environment, pace));
      return { draft: await observer.learn(drafts), first: observer.first };
    });
  } catch (error) {
    return { draft, problem: explain(error).replaceAll(`${file}: `, ''), first: observer?.first };
  }
}

/** A JSON file that the saga is seen to change is a store. It is put back, and the saga then runs on a copy. */
async function observeWithFiles(session: Session, drafts: Draft[]): ReturnType<typeof observeOnce> {
  const { host, servers } = session;
  const restore = keepDataFiles();
  host.onClose(restore);
  const drafted = await observeOnce(session, drafts);
  const changed = restore();
  if (changed.length === 0) return drafted;
  host.say(`Put back ${inWords(changed)}, which the saga changed. What it wrote is in ${CHANGED_FILES}`);
  // Only a sandbox can show it a copy.
  if (!(await servers.confine(host, 'your code').catch(() => undefined))) return drafted;
  const { services } = drafts[0]!;
  services.json = oneOrMore([services.json ?? [], changed].flat());
  return observeOnce(session, drafts);
}

/** Runs the first draft's suite, and learns from the best of the drafts. `problem` says why that could not be done. */
export async function observe(session: Session, drafts: Draft[]): Promise<Drafted> {
  const without = await observeWithFiles(session, drafts);
  const { services, workflow } = drafts[0]!;
  const [file, { seeds = [] }] = [seedFileOf(workflow), services];
  if (!without.first?.rows || [seeds].flat().includes(file)) return without;

  session.host.say(`Its input names rows that are not there. Running it again with those in ${file}`);
  const isNew = !existsSync(file);
  if (isNew) writeFileSync(file, without.first.rows);
  services.seeds = oneOrMore([seeds, file].flat());
  const seeded = await observeWithFiles(session, drafts);
  // For a saga that has yet to complete, rows that do no harm are a start for its user.
  const gain = (seeded.first?.progress ?? -1) - without.first.progress;
  if (seeded.draft.workflow.name === workflow.name && (failureOf(without) ? gain >= 0 : gain > 0))
    return seeded;
  if (isNew) rmSync(file);
  services.seeds = oneOrMore([seeds].flat());
  return without;
}

const failureOf = ({ problem, draft }: Drafted): string | undefined =>
  problem ?? (draft.neverCompletes && `With no fault, ${draft.neverCompletes}`);

/** An activity may ask for a key or a URL only when it runs. Of the URLs, only those that were called are kept. */
async function observeWithVariables(session: Session, project: Project, drafts: Draft[]): Promise<Drafted> {
  const { services } = drafts[0]!;
  const offered: Record<string, string> = {};
  for (let round = 1; ; round++) {
    const drafted = await observe(session, drafts);
    const failure = failureOf(drafted) ?? '';
    const set = { ...storeVariables(services), ...services.env };
    const urls = lacksService(failure) ? urlsFor(project, set) : {};
    const more = { ...valuesFor(failure, project, set), ...urls };
    if (round < MOST_ROUNDS && Object.keys(more).length > 0) {
      Object.assign(offered, urls);
      services.env = { ...services.env, ...more };
      continue;
    }
    const needed = Object.entries(services.env ?? {}).filter(
      ([name, url]) => !(name in offered) || session.called.has(new URL(url).hostname),
    );
    services.env = needed.length > 0 ? Object.fromEntries(needed) : undefined;
    return drafted;
  }
}

/** Takes what it can from the project's worker, its types and its samples, and the rest from running its saga. */
export async function draftSuite(
  session: Session,
  project: Project,
  services: Services,
  wanted?: string,
): Promise<Drafted> {
  const { files, args, workers, env, problems, leftOut, builds } = await inspectWorkers(
    session,
    project,
    services,
  );
  const results = activityResults(project);
  if (files.length > 0 && Object.keys(env).length > 0) services.env = { ...services.env, ...env };
  const sourceFor = ({ workflowsPath }: WorkerFacts): string | undefined => {
    const file = workflowsPath && findModule(workflowsPath);
    return file && sourceOf(file);
  };
  const bundled = workers.flatMap((each) => sourceFor(each) ?? []);
  for (const file of bundled) project.include(file);
  const own = findWorkflows(project, [...new Set(bundled)]);
  const all = own.length > 0 ? own : findWorkflows(project, workflowModules(project));
  const workflows = all
    .filter(({ name }) => name === (wanted ?? name))
    .map((each) => withSample(each, session.samples));
  const names = [...new Set(all.map(({ name }) => name))];
  if (wanted && !workflows[0])
    throw new UsageError(`--workflow: there is no workflow "${wanted}".${nearest(wanted, names)}`);
  if (!workflows[0])
    throw new UsageError(
      ['No workflow was found. Run init in the package that has your worker.', ...problems].join('\n'),
    );

  const facts = workers.find((each) => sourceFor(each) === workflows[0]!.file) ?? workers[0];
  const words = new Set([...project.texts.values(), readText(workflows[0].file)].join().match(/\w+/g));
  const foreign = workers.flatMap(({ activities }) => activities).filter((name) => !words.has(name));
  const drafts = workflows
    .filter((workflow) => workflow.file === workflows[0]!.file)
    .map((workflow): Draft => ({
      ...{ workflow, services, leftOut, builds, foreign, reached: 0 },
      others: names.filter((name) => name !== workflow.name),
      ...(facts ? { worker: { files, args, facts } } : { activities: activitiesCode(project) }),
      input: inputCodes(workflow.args, false)[0]!,
      interacts: workflow.messages.length > 0,
      outcome: BY_ERROR,
      pairing: pairByName([]),
    }));

  session.host.say(`Running ${workflows[0].name}, and then making each of its activities fail`);
  const real = await observeWithVariables(session, project, drafts);
  const failure = failureOf(real);
  // Stubs would only hide that data is missing, or a field of a stand-in's reply.
  if (!failure || real.draft.lacksData || lacksReply(failure)) return real;
  const isServed = (name: string): boolean => workers.some(({ activities }) => activities.includes(name));
  // Why another script started no worker matters only if that one may have had the activities.
  const isWhole = facts && Object.keys(results).every(isServed);
  const causes = isWhole ? [] : problems;
  const problem = (facts || causes.length === 0 ? [failure, ...causes] : causes).join('\n');

  // The workflow's own logic can be tested even so.
  const untyped = Object.keys(results).length > 0 ? [] : workers.flatMap(({ activities }) => activities);
  const stubs = {
    ...results,
    ...Object.fromEntries(untyped.map((name) => [name, ANY_RESULT])),
    ...workflows[0].results,
  };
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
