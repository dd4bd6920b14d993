// What a search needs to try a deploy: the earlier code, its worker beside the working tree's, and a suite for both.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { explain, UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { planKey, withoutDeploy, type Plan } from '../../core/plan.js';
import { uniqueIfAny } from '../../core/unique.js';
import { toServer } from '../../engines/command/uplink.js';
import { deployEngine } from '../../engines/deploy/deploy-engine.js';
import { TaskSwitch } from '../../engines/deploy/task-switch.js';
import { TREE_VARIABLE } from '../../sandbox/mounts.js';
import type { RunServers } from '../../servers/servers.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import { RunningSuite } from '../../suite/running-suite.js';
import { needsOwnWorker, runTrial, type Tried } from '../../trial/run-trial.js';
import type { Deploys, TrialContext } from '../../trial/trial-context.js';
import { loadSuite } from '../load-suite.js';
import { setUpWorld } from '../set-up-world.js';
import type { SuiteEnvironment } from '../suite-environment.js';
import { checkOut, mentions, type Checkout, type Release } from './checkout.js';

const MOST_AT_ONCE = 8;

/** An open saga was started by the earlier caller, and may have taken steps that only the earlier suite names. */
function forBoth(current: LoadedSuite, old: LoadedSuite): LoadedSuite {
  const [now, then] = [current.definition, old.definition];
  const lists = (['reads', 'harmless', 'idempotent', 'declines'] as const).map(
    (key) => [key, uniqueIfAny([...(then[key] ?? []), ...(now[key] ?? [])])] as const,
  );
  const steps = { ...then.steps, ...now.steps };
  for (const [step, undo] of Object.entries(then.steps ?? {}))
    if (typeof undo === 'string' && typeof steps[step] === 'string' && steps[step] !== undo)
      steps[step] = { anyOf: [undo, steps[step]] };
  const definition = {
    ...now,
    ...Object.fromEntries(lists),
    steps,
    usesUp: { ...then.usesUp, ...now.usesUp },
  };
  return { ...current, definition, inputs: { ...current.inputs, ...old.inputs } };
}

/** Its `prepare` commands build it. They may also fill a database, so they get stores that are then left unused. */
async function build(
  ...[host, servers, connection, { definition, ...suite }]: Parameters<typeof setUpWorld>
): Promise<void> {
  const { postgres, mysql, sqlite, json, redis, migrations, prepare, env, hosts } = definition;
  if (!prepare) return;
  const needed = { postgres, mysql, sqlite, json, redis, migrations, prepare, env, hosts };
  await setUpWorld(host, servers, connection, { ...suite, definition: needed });
}

/** A command finds the earlier code at the working tree's own path, as an editable install leads there. */
function mounted(old: LoadedSuite, { file }: LoadedSuite, checkout: Checkout): LoadedSuite {
  const env = { ...old.definition.env, [TREE_VARIABLE]: JSON.stringify(checkout) };
  return { ...old, file, definition: { ...old.definition, env } };
}

async function loadOld(host: Host, release: Release, current: LoadedSuite): Promise<LoadedSuite> {
  const fileIn = ({ real, shown }: Checkout): string =>
    join(shown, relative(real, realpathSync(current.file)));
  const isCommand = Boolean(current.definition.workerCommand);
  const needsSuite = (checkout: Checkout): boolean => !isCommand && !existsSync(fileIn(checkout));
  const checkout = await checkOut(host, release, dirname(current.file), needsSuite);
  const old = existsSync(fileIn(checkout)) ? await loadSuite(fileIn(checkout)) : current;
  if (Boolean(old.definition.workerCommand) !== isCommand)
    throw new UsageError('only one of the two suites has a workerCommand');
  const named = { ...old, source: `${current.source} at ${release.ref}` };
  return isCommand ? mounted(named, current, checkout) : named;
}

/** Gives nothing if the release has no such saga, and so none that could be open. */
export async function startDeploys(
  host: Host,
  servers: RunServers,
  environment: SuiteEnvironment,
  release: Release,
): Promise<Deploys | undefined> {
  const { loaded, world, definition } = environment.suite;
  if (!(await mentions(release, dirname(loaded.file), definition.workflow))) return undefined;
  const { connection } = world.client;
  const tasks = new TaskSwitch(toServer(connection));
  host.onClose(() => tasks.close());
  host.say(`${loaded.name}: starting the worker of ${release.ref}`);

  async function start(): Promise<[TrialContext, string[]]> {
    const old = await loadOld(host, release, loaded);
    await build(host, servers, connection, old);
    const suite = new RunningSuite(forBoth(loaded, old), world);
    const engine = deployEngine(await environment.startPair(old, suite, tasks), tasks);
    await engine.withWorker(false, () => Promise.resolve());
    for (const name of environment.activities) suite.activities.add(name);
    return [{ ...environment, suite, engine, baselines: new Map() }, Object.keys(old.inputs)];
  }
  const [context, inputs] = await start().catch((error: unknown) => {
    const hint =
      'Its copy has no files that git ignores, but for installed packages and .env files. Make others in `prepare`.';
    throw new UsageError(
      `--deploy-from: the code of ${release.ref} could not be started: ${explain(error)}\n${hint}`,
    );
  });

  const limit = pLimit(MOST_AT_ONCE);
  const known = new Map<string, Promise<Tried>>();
  const run = (plan: Plan): Promise<Tried> =>
    limit(() => runTrial(context, plan, needsOwnWorker(context, plan)));
  return {
    ...{ ref: release.ref, context, inputs, pinned: tasks.pinnedTypes },
    onOldCode(given) {
      const plan = withoutDeploy(given);
      if (plan.faults.length === 0) return run(plan);
      return known.get(planKey(plan)) ?? known.set(planKey(plan), run(plan)).get(planKey(plan))!;
    },
  };
}
