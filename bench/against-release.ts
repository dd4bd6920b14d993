// Whole searches by this checkout, beside those of an earlier release that has been built in another folder.
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import type { Report } from '../chaos/core/report.js';
import { withServers } from './servers.js';
import { ROOT, writeTutorial } from './speed/tutorial.js';
import { watch } from './speed/watch.js';

const { release, only } = parseArgs({
  options: { release: { type: 'string' }, only: { type: 'string' } },
}).values;
if (!release) throw new Error('Name a built checkout of the release with --release');

/** The release's figures are taken once for each machine. */
const TAKEN = join(release, 'timings.json');
const LONG_SAGA = join(ROOT, 'dist/bench/speed/long-saga.js');

interface Timing {
  seconds: number;
  peakMb: number;
  trials: number;
  findings: string[];
}
type Search = (root: string) => Promise<Timing>;

await withServers(async ({ logFolder }) => {
  let folders = 0;
  const newFolder = (): string => join(logFolder, String(++folders));

  /** The whole command, with start-up and confirmations. A first run fills the caches of servers and bundles. */
  async function timed(root: string, args: string[], env = {}, cwd = logFolder): Promise<Timing> {
    const [main, output] = [join(root, 'dist/chaos/cli/main.js'), newFolder()];
    await watch(main, ['run', args[0]!, '--list', '--output', newFolder()], env, { cwd });
    const startedAt = Date.now();
    const { endedAt, peakMb } = await watch(main, ['run', ...args, '--output', output], env, {
      cwd,
      reject: false,
    });
    const report = JSON.parse(readFileSync(join(output, 'report.json'), 'utf8')) as Report;
    if (report.exitCode > 1 || (report.stoppedBy && report.stoppedBy !== '--bail'))
      throw new Error(`${args.join(' ')} ended with ${report.exitCode}: ${report.error ?? report.stoppedBy}`);
    const findings = report.findings.map(({ id }) => id);
    return { seconds: (endedAt - startedAt) / 1000, peakMb, trials: report.trials.length, findings };
  }

  const order: Search = (root) => timed(root, ['order', '--engine=simulated']);
  const tutorial: Search = (root) => timed(root, [writeTutorial(newFolder(), { flawed: true, root })]);
  const tutorialDepth2: Search = (root) => timed(root, [writeTutorial(newFolder(), { root }), '--depth=2']);
  const go: Search = async (root) => {
    const cwd = newFolder();
    cpSync(join(ROOT, 'examples/go'), cwd, { recursive: true });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(root, join(cwd, 'node_modules/saga-chaos'));
    await execa('patch', ['-p1', '--input', 'fix.patch'], { cwd });
    await execa('go', ['build', '-buildvcs=false', '-o', 'bin/', './cmd/...'], { cwd });
    return timed(root, ['orders.suite.ts'], {}, cwd);
  };
  const longSaga = (env: object, ...flags: string[]): Promise<Timing> =>
    timed(ROOT, [LONG_SAGA, ...flags], env);

  async function released(name: string, search: Search): Promise<Timing> {
    const taken = (existsSync(TAKEN) ? JSON.parse(readFileSync(TAKEN, 'utf8')) : {}) as Record<
      string,
      Timing
    >;
    taken[name] ??= await search(resolve(release!));
    writeFileSync(TAKEN, JSON.stringify(taken));
    return taken[name];
  }

  /** Each gives what it is measured against, and then its own timing. */
  const rows: Record<string, () => Promise<[Timing, Timing]>> = {
    tutorial: async () => [await released('tutorial', tutorial), await tutorial(ROOT)],
    tutorialDepth2: async () => [
      await released('tutorialDepth2', tutorialDepth2),
      await tutorialDepth2(ROOT),
    ],
    go: async () => [await released('go', go), await go(ROOT)],
    order: async () => [await released('order', order), await order(ROOT)],
    fortySteps: async () => [await released('order', order), await longSaga({ STEPS: '40' })],
    fortyStepsFlawed: async () => [
      await released('order', order),
      await longSaga({ STEPS: '40', KEYLESS: 'step23' }, '--bail'),
    ],
    items: async () => [await longSaga({ ITEMS: '20' }), await longSaga({ ITEMS: '200' })],
    orderDepth2: async () => [
      await released('order', order),
      await timed(ROOT, ['order', '--engine=simulated', '--depth=2']),
    ],
  };
  for (const name of only?.split(',') ?? Object.keys(rows)) {
    if (!rows[name]) throw new Error(`--only takes some of: ${Object.keys(rows).join()}`);
    const [base, ours] = await rows[name]();
    const timeRatio = Number((ours.seconds / base.seconds).toPrecision(3));
    console.log(name, JSON.stringify({ timeRatio, base, ours }));
  }
  return 0;
});
