import { open as openInspector, url as inspectorUrl } from 'node:inspector';
import { resolve } from 'node:path';
import { command } from '../core/commands.js';
import { explain, UsageError } from '../core/errors.js';
import { printable } from '../core/printable.js';
import { TRIAL_KEY } from '../core/trial-memo.js';
import { bundleSuite, type Bundled } from '../engines/temporal/bundle.js';
import { describeEvent, firstDifference } from '../engines/temporal/first-difference.js';
import { Replayer } from '../engines/temporal/replayer.js';
import { installRuntime } from '../engines/temporal/runtime.js';
import { readHistory } from '../store/read-history.js';
import { findModule } from '../suite/find-module.js';
import { suiteFiles } from '../suite/read-suite.js';
import { wentWrong } from './incident/read-incident.js';
import { loadSuite } from './load-suite.js';

export interface FileOptions {
  suite?: string;
  workflows?: string;
  workflowId?: string;
  inspect?: boolean;
}

async function codeToReplay({ suite, workflows }: FileOptions): Promise<Bundled> {
  if (workflows !== undefined) {
    const workflowsPath = findModule(resolve(workflows));
    if (!workflowsPath) throw new UsageError(`--workflows names ${workflows}, but there is no such module.`);
    return { workflowsPath, file: workflowsPath, definition: {} };
  }
  const [only, ...others] = suite === undefined ? suiteFiles(false) : [suite];
  if (!only || others.length > 0)
    throw new UsageError(
      `This folder has ${only ? 'several suites' : 'no *.suite.ts'}. Say which code to replay the history on, with --suite or --workflows.`,
    );
  const loaded = await loadSuite(only);
  if (loaded.workflowsPath) return { ...loaded, workflowsPath: loaded.workflowsPath };
  throw new UsageError(
    `${loaded.source} gives a workerCommand, so the harness has no workflow code to replay a history on. Use your SDK's replayer.`,
  );
}

/** Temporal's core wraps its reason in a dump of its own structures. */
function reasonOf(error: Error): string {
  return /message: "((?:[^"\\]|\\.)+)"/.exec(error.message)?.[1] ?? explain(error);
}

/** On stderr, so that stdout keeps to the files' results. */
function suggestPlan(file: string, { suite }: FileOptions): void {
  const words = [
    file.startsWith('-') ? `./${file}` : file,
    '--reproduce',
    ...(suite ? ['--suite', suite] : []),
  ];
  const lines = [
    '',
    `That checked determinism only. Something failed in ${file}. To run those failures again and have a suite judge the saga:`,
    `    ${command('replay', ...words)}`,
  ];
  console.error(lines.map(printable).join('\n'));
}

/** Checks history files against today's workflow code. Returns the exit code. */
export async function replayFiles(files: string[], options: FileOptions): Promise<number> {
  // One bad file is better heard of before the others' results.
  const failed = files.filter((file) => wentWrong(readHistory(file)));
  const source = await codeToReplay(options);
  installRuntime(() => {});
  if (options.inspect) openInspector(process.debugPort, '127.0.0.1', true);
  const debugging = inspectorUrl() !== undefined;

  const replayers = new Map<boolean, Replayer>();
  let code = 0;
  for (const file of files) {
    const history = readHistory(file);
    const started = history.events![0]!.workflowExecutionStartedEventAttributes!;
    // A trial's history holds the signals that skipped its timers. A production one must meet none of the harness.
    const ofTrial = Object.hasOwn(started.memo?.fields ?? {}, TRIAL_KEY);
    if (!replayers.has(ofTrial)) {
      const bundled = await bundleSuite(source, ofTrial ? { realWaits: true } : 'none').catch(
        (cause: unknown) => {
          throw new UsageError(`The workflows in ${source.workflowsPath} could not be bundled`, { cause });
        },
      );
      replayers.set(ofTrial, new Replayer(bundled, source.definition.worker, debugging));
    }
    const id = options.workflowId ?? (started.workflowId || 'replay');
    const replay = replayers.get(ofTrial)!.replay.bind(replayers.get(ofTrial), id);

    const error = await replay(history);
    if (error?.message.includes('no such function is exported'))
      throw new UsageError(
        `${file} is a history of the workflow "${started.workflowType?.name}", which ${source.workflowsPath} does not export. Name other code with --suite or --workflows.`,
      );
    if (!error) {
      console.log(printable(`ok ${file}: its ${history.events!.length} events replay`));
      continue;
    }
    code = 1;
    // Under a debugger, each further replay would stop at the breakpoints again.
    const where = debugging ? 'it' : describeEvent(await firstDifference(history, replay));
    console.log(
      [`x  ${file}: ${where} differs from today's code`, `   ${reasonOf(error)}`].map(printable).join('\n'),
    );
  }
  if (failed[0]) suggestPlan(failed[0], options);
  return code;
}
