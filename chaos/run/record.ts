// Makes recordings for stand-ins, by running a saga against the hosts that its suite declares.
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { entriesOf, type Journal } from '../core/journal.js';
import type { Fault } from '../core/plan.js';
import { plural } from '../core/printable.js';
import { suggestsSecret } from '../core/secret-names.js';
import { allUndos } from '../core/steps.js';
import { unique } from '../core/unique.js';
import { installRuntime } from '../engines/temporal/runtime.js';
import { addressOf, isLoopback } from '../network/address.js';
import { standInsLine } from '../search/suite-lines.js';
import { startServers } from '../servers/servers.js';
import { Recorder, type Masking } from '../stand-ins/recorder.js';
import { maskOf } from '../store/mask-fields.js';
import { Secrets } from '../store/secrets.js';
import { VERSION } from '../store/versions.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { runOnce } from '../trial/run-once.js';
import { startEnvironment, type SuiteEnvironment } from './environment.js';
import { loadSuite } from './load-suite.js';
import { withTemporaryHost } from './temporary-host.js';

export interface RecordOptions {
  force?: boolean;
  unconfined?: boolean;
}

const pathOf = (name: string): string => `./recordings/${name.replace(':', '-')}.har`;

/** Runs each input with no fault, and then with each step failing, since only that sets off the compensations. */
async function runSagas(environment: SuiteEnvironment, { inputs, definition }: LoadedSuite): Promise<void> {
  const run = async (input: string, faults: Fault[]): Promise<Journal> =>
    (await environment.engine.withWorker(false, (worker) => runOnce(environment, worker, { input, faults })))
      .journal;
  const skipped = [...allUndos(definition.steps ?? {}), ...(definition.reads ?? [])];
  for (const [input, { outcome = 'completed' }] of Object.entries(inputs)) {
    const journal = await run(input, []);
    const error = entriesOf(journal, 'attempt-ended').findLast((entry) => entry.error);
    if (journal.outcome !== outcome)
      throw new UsageError(
        `Nothing was recorded. With no fault, the input "${input}" ends as "${journal.outcome}", not "${outcome}".` +
          (error ? ` ${error.at.activity} failed: ${error.error}` : ''),
      );
    const steps = unique(entriesOf(journal, 'attempt-started').map(({ at }) => at.activity));
    for (const activity of steps.filter((each) => !skipped.includes(each))) {
      await run(input, [{ kind: 'refuse', at: { activity, occurrence: 1, attempt: 1 }, side: 'before' }]);
      skipped.push(activity);
    }
  }
}

function maskingOf(secrets: Secrets, recorders: Recorder[]): Masking {
  for (const { request, reply } of recorders.flatMap(({ calls }) => calls))
    for (const [name, value] of [request, reply].flatMap(({ headers }) => Object.entries(headers)))
      if (suggestsSecret(name)) secrets.add(String(value));
  return {
    text: secrets.mask,
    bytes: secrets.maskBytes,
    header: (name, value) => (suggestsSecret(name) ? maskOf(value) : secrets.mask(value)),
  };
}

async function recordWith(
  host: Host,
  suite: LoadedSuite,
  secrets: Secrets,
  options: RecordOptions,
): Promise<void> {
  const { definition, source, file } = suite;
  const recorders = new Map(
    (definition.hosts ?? []).map((entry) => {
      const { host: hostname } = addressOf(entry);
      return [isLoopback(hostname) ? entry : hostname, new Recorder(hostname)];
    }),
  );
  if (recorders.size === 0)
    throw new UsageError(
      `${source} names no host to record. Add your provider's sandbox, as in:  hosts: ['sandbox.payments.example']`,
    );
  const fileOf = (name: string): string => relative('', join(dirname(file), pathOf(name)));
  const inTheWay = [...recorders.keys()].map(fileOf).find((each) => existsSync(each));
  if (inTheWay && !options.force)
    throw new UsageError(`${inTheWay} is already there. To replace it, add --force.`);

  const servers = await startServers(host, options, definition.postgres ?? false);
  const connection = await Connection.connect({ address: servers.temporal.address });
  const instead = Object.fromEntries([...recorders].map(([name, { cast }]) => [name, cast]));
  const environment = await startEnvironment(host, servers, suite, {
    ...{ connection, mostAlone: 1, realWaits: false },
    standIns: { instead },
  });
  await runSagas(environment, suite);

  const used = [...recorders].filter(([, { calls }]) => calls.length > 0);
  if (used.length === 0)
    throw new UsageError(
      `The saga made no HTTP call to ${[...recorders.keys()].join(' or ')}, so there is nothing to record.`,
    );
  secrets.readEnvironment();
  const masking = maskingOf(secrets, [...recorders.values()]);
  for (const [name, recorder] of used) {
    await mkdir(dirname(fileOf(name)), { recursive: true });
    await writeFile(fileOf(name), `${JSON.stringify(recorder.har(masking, VERSION), null, 2)}\n`);
    console.log(`Wrote ${fileOf(name)}, with ${plural(recorder.calls.length, 'call')}`);
  }
  const standIns = {
    ...definition.standIns,
    ...Object.fromEntries(used.map(([name]) => [name, pathOf(name)])),
  };
  console.log('\nCredentials are masked, but other data is not, so read a recording before you commit it.');
  console.log(`Put this in the suite:\n  ${standInsLine(standIns)}`);
}

export async function record(source: string, options: RecordOptions): Promise<void> {
  const suite = await loadSuite(source);
  const secrets = new Secrets();
  await withTemporaryHost(async (host) => {
    installRuntime(() => {});
    await recordWith({ ...host, secrets }, suite, secrets, options);
  }).catch((error: unknown) => {
    // An activity's error may quote its request.
    throw error instanceof UsageError ? new UsageError(secrets.mask(explain(error))) : error;
  });
}
