import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { command } from '../core/commands.js';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { printable } from '../core/printable.js';
import { undosOf } from '../core/steps.js';
import { unique } from '../core/unique.js';
import { installRuntime } from '../engines/temporal/runtime.js';
import type { CleanUps } from '../run/clean-ups.js';
import { loadSuite } from '../run/load-suite.js';
import { withTemporaryHost } from '../run/temporary-host.js';
import { startServers } from '../servers/servers.js';
import { suiteFiles, type LoadedSuite } from '../suite/read-suite.js';
import { runTrial } from '../trial/run-trial.js';
import { draftCommandSuite } from './draft-command-suite.js';
import { lacksReply, problemOf } from './draft-runner.js';
import { draftSuite, workflowModules } from './draft-suite.js';
import { earlierSuite, setAside, type EarlierSuite } from './earlier-suite.js';
import { githubJob } from './github-job.js';
import { namedSample, projectSamples, type Sample } from './histories.js';
import { otherProject, type OtherProject } from './languages/languages.js';
import { servicesFor } from './languages/settings.js';
import { Project } from './project.js';
import { servicesOf, type Services } from './services.js';
import { calledStandIns, offeredStandIns } from './stand-ins.js';
import { withEnvironment, type Session } from './start-project.js';
import { seedFileOf, suiteText } from './suite-text.js';
import { STARTER, STARTER_SUITE, starterSuite } from './templates.js';

/** An activity may fail at random. */
const CLEAN_TRIES = 6;
const AGAIN = 'Then run: npx saga-chaos init --again';

function write(files: Record<string, string>): void {
  for (const [file, text] of Object.entries(files)) {
    if (existsSync(file)) {
      console.log(`Kept ${file}, which is already there.`);
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
    console.log(`Wrote ${file}`);
  }
}

async function wantsGithubJob(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question('Add a GitHub Actions job? [y/N] ').finally(() => terminal.close());
  return /^y/i.test(answer.trim());
}

/** Runs the suite as it was written. Throws unless its clean trial ends as the suite says. */
async function tryClean(session: Session, file: string): Promise<string> {
  const suite = await loadSuite(file);
  return withEnvironment(session, suite, async (environment) => {
    for (let tries = 1; ; tries++) {
      const { trial, execution } = await runTrial(environment, { input: 'default', faults: [] }, false);
      const [broken] = trial.violations;
      if (trial.outcome === 'completed')
        return `With no fault, it ${execution.journal.open ? 'comes to rest' : 'ends as "completed"'}${broken ? `, and already breaks ${broken.invariant}: ${broken.title}` : ''}.`;
      const problem = problemOf({ journal: execution.journal, ending: { result: undefined } });
      if (tries === CLEAN_TRIES)
        throw new UsageError(
          `${file}: with no fault, it ends as "${trial.outcome}"${problem ? `: ${problem}` : ''}`,
        );
    }
  });
}

/** What was learnt, and the suite's own marks of what was not. */
function summary({ definition: { workflow, steps } }: LoadedSuite, text: string, ending: string): string[] {
  const marked = (mark: string): string[] =>
    [...text.matchAll(new RegExp(`// ${mark}: (.*)`, 'g'))].map(([, line]) =>
      line!.replace(/ If so, .*the next line\.$/, ''),
    );
  const lists = {
    [`Learnt by running ${workflow}`]: [
      ...Object.keys(steps ?? {}).flatMap((step) =>
        undosOf(steps, step).flatMap((undo) =>
          text.includes(`GUESS: ${undo} never`) ? [] : `${step} is undone by ${undo}.`,
        ),
      ),
      ending,
    ],
    'Still a guess': marked('GUESS'),
    'Only you can say': marked('QUESTION'),
  };
  return Object.entries(lists).flatMap(([title, lines]) =>
    lines.length > 0 ? ['', `${title}:`, ...lines.map((line) => printable(`  ${line}`))] : [],
  );
}

function unlessTypeScript(project: Project): OtherProject | undefined {
  return project.filesWith(/['"]@temporalio\/work(flow|er)['"]/).length > 0 ? undefined : otherProject();
}

export interface InitOptions {
  github?: boolean;
  workflow?: string;
  history?: string;
  again?: boolean;
  host?: string[];
  unconfined?: boolean;
}

async function writeSuite(
  host: Host,
  cleanUps: CleanUps,
  { workflow, host: named = [], unconfined }: InitOptions,
  given?: Sample,
  earlier?: EarlierSuite,
): Promise<void> {
  const project = new Project();
  const other = unlessTypeScript(project);
  const isEmpty =
    !other &&
    !workflow &&
    project.filesWith(/temporal/i).length === 0 &&
    !workflowModules(project).some((file) => project.filesWith(/\basync\b/).includes(file));
  const inTheWay = Object.keys(STARTER).find((file) => existsSync(file));
  if (isEmpty && inTheWay)
    throw new UsageError(`No workflow was found, and ${inTheWay} is in the way of a starter saga.`);

  const kept = earlier?.services ?? {};
  const hosts = unique([...(kept.hosts ?? []), ...named]);
  const standIns = { ...(await offeredStandIns(hosts, host.say)), ...kept.standIns };
  const services: Services = {
    ...(other ? servicesFor(project, other) : isEmpty ? {} : servicesOf(project, !unconfined)),
    ...{ ...kept, hosts: hosts.length > 0 ? hosts : undefined, standIns },
  };
  const session = {
    host,
    cleanUps,
    called: new Map<string, string>(),
    kept: earlier?.code,
    samples: given ? [given] : await projectSamples(host.say),
    servers: await startServers(host, { unconfined }, services.postgres ?? false),
  };
  if (isEmpty) console.log('This project has no Temporal code, so here is a small saga to start from.');
  const { draft, problem } = other
    ? await draftCommandSuite(session, other, services, workflow)
    : isEmpty
      ? {}
      : await draftSuite(session, project, services, workflow);
  services.standIns = { ...calledStandIns(standIns, session.called), ...kept.standIns };
  const [file, text] = draft
    ? [`${draft.workflow.name.replaceAll('/', '-')}.suite.ts`, suiteText(draft)]
    : [STARTER_SUITE, starterSuite()];
  if (earlier) console.log(`Moved ${earlier.file} to ${setAside(earlier.file)}`);
  write({ ...(!draft && STARTER), [file]: text });
  const seed = draft && [services.seeds].flat().find((each) => each === seedFileOf(draft.workflow));
  if (problem && !draft?.stubs)
    throw new UsageError(
      `${problem}\nMend that in ${seed ? `${seed} or ` : ''}${file}, whose steps are only guessed, or start what the saga needs. ${AGAIN}`,
    );
  if (draft?.neverCompletes)
    throw new UsageError(
      [
        `${draft.workflow.name} was not seen to complete. With no fault, ${draft.neverCompletes}`,
        lacksReply(draft.neverCompletes)
          ? `Mend that in ${file}.`
          : `Its input may name data that is not there. Put those rows in ${seed ?? 'a file named seed.sql'}, or mend the input in ${file}.`,
        `Its steps and its outcome are only from this run. ${AGAIN}`,
      ].join('\n'),
    );
  if (draft?.entity && !draft.entity.isSeen)
    throw new UsageError(
      [
        `${draft.workflow.name} did not end. With no fault, ${draft.entity.reason}.`,
        `If it waits for a message, send that from interact in ${file}. If it is meant to stay open, uncomment entity there.`,
      ].join('\n'),
    );
  console.log(summary(await loadSuite(file), text, await tryClean(session, file)).join('\n'));
  if (draft?.others[0])
    console.log(
      `\nOther workflows, which this suite does not start: ${printable(draft.others.join(', '))}.` +
        `\nTo write a suite for one: ${command('init', '--workflow', draft.others[0])}`,
    );
  if (problem)
    throw new UsageError(
      [
        `The saga could not be run with its own activities. ${problem}`,
        `So ${file} has stubs in their place. A search on stubs finds mistakes in the workflow's logic, but never passes.`,
        'To search now: npx saga-chaos run',
        `To test the activities too, give them what they need. ${AGAIN}`,
      ].join('\n'),
    );
}

/** Starts a suite in the current folder, and runs its clean trial. It overwrites nothing. */
export async function init(options: InitOptions): Promise<void> {
  const { github, history, again } = options;
  const sample = history === undefined ? undefined : await namedSample(history);
  const { workflow = sample?.workflow } = options;
  if (sample && sample.workflow !== workflow)
    throw new UsageError(`--history: ${history} is a history of ${sample.workflow}, not of ${workflow}.`);
  const [existing, another] = suiteFiles(false).filter(
    (file) => !workflow || file.startsWith(`${workflow}.suite.`),
  );
  if (again && another) throw new UsageError('--again: there are several suites. Name one with --workflow.');
  const earlier = again && existing ? await earlierSuite(existing) : undefined;
  if (existing && !earlier)
    console.log(`Kept ${existing}, which is already there. Give --again to have it written anew.`);
  else
    await withTemporaryHost(async (host, cleanUps) => {
      installRuntime(() => {});
      await writeSuite(
        host,
        cleanUps,
        { ...options, workflow: earlier?.workflow ?? workflow },
        sample,
        earlier,
      );
    });

  if (github ?? (await wantsGithubJob()))
    write(await githubJob(unlessTypeScript(new Project())?.language, console.log));
  else console.log('\nFor a GitHub Actions job: npx saga-chaos init --github');
  console.log('Next: npx saga-chaos run');
}
