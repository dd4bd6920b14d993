import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import getPort from 'get-port';
import { UsageError } from '../core/errors.js';
import { START_MS, type Host } from '../core/host.js';
import { poll } from '../core/wait.js';
import { condaForge } from './conda-forge.js';
import { findProgram, type Program } from './install.js';
import { GO_ARCH, makersRelease } from './makers-release.js';
import { SEARCH_ATTRIBUTES } from './search-attributes.js';
import { startServer } from './server.js';
import type { Security } from './temporal-security.js';

export interface TemporalServer {
  address: string;
  namespace: string;
  /** It is ours, and has our search attributes. */
  own?: boolean;
  /** To be spread into a connection's options. */
  security?: Security;
}

const VERSION = '1.7.0';

export const TEMPORAL: Program = {
  name: 'Temporal',
  version: VERSION,
  binary: 'temporal',
  sources: [
    condaForge(`temporalio-cli=${VERSION}`),
    makersRelease(
      `https://github.com/temporalio/cli/releases/download/v${VERSION}`,
      `temporal_cli_${VERSION}_${process.platform}_${GO_ARCH}.tar.gz`,
      'temporal',
    ),
  ],
  command:
    process.platform === 'darwin'
      ? 'brew install temporal'
      : 'curl -sSf https://temporal.download/cli.sh | sh',
};

export const TEMPORAL_TUNING = Object.entries({
  // The stock server rounds every timer, retry and time-out up to about a second.
  'history.timerProcessorMaxTimeShift': '10ms',
  'history.timerProcessorMaxPollRPS': 1000,
  // At the stock 20, each activity of a saga that runs by itself takes 50 ms.
  'history.transferProcessorMaxPollRPS': 200,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'system.enableActivityEagerExecution': true,
}).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`);

async function askTemporal(
  { address, security }: Pick<TemporalServer, 'address' | 'security'>,
  ms: number,
  ask: (connection: Connection) => Promise<unknown>,
): Promise<void> {
  const connection = Connection.lazy({ address, ...security, interceptors: [] });
  await connection.withDeadline(Date.now() + ms, () => ask(connection)).finally(() => connection.close());
}

export function probeTemporal(server: TemporalServer): Promise<void> {
  return askTemporal(server, 5000, ({ workflowService }) =>
    workflowService.describeNamespace({ namespace: server.namespace }),
  );
}

const DATABASE = [
  ...['journal_mode=WAL', 'synchronous=OFF', 'secure_delete=ON'].map((pragma) => `--sqlite-pragma=${pragma}`),
  // A closed workflow's page then reads its search attributes from the table in which `ui` writes the verdict.
  '--dynamic-config-value=history.visibilityProcessorEnableCloseWorkflowCleanup=true',
];

/** With the usual day, a saved run would lose its workflows as soon as it was opened again. */
const RETENTION_SECONDS = 20 * 365 * 86_400;

interface Launch {
  /** A namespace that only this server has, by which it is known. */
  marker: string;
  file?: string;
  flags: string[];
}

async function launch(host: Host, { marker, file, flags }: Launch): Promise<string> {
  const command = await findProgram(TEMPORAL, host.say);
  const port = await startServer(host, {
    name: 'Temporal',
    launch: (port) => ({
      command,
      args: [
        ...['server', 'start-dev', '--ip=127.0.0.1', `--port=${port}`, `--namespace=${marker}`],
        ...['--disable-config-file', '--log-level=error', ...TEMPORAL_TUNING, ...flags],
        // By its bare name, since Temporal puts the path into a URL unescaped.
        ...(file ? [`--db-filename=${basename(file)}`, ...DATABASE] : []),
      ],
      cwd: file && resolve(dirname(file)),
      // It lives for minutes, so memory is cheaper than collecting it.
      env: { GOGC: '400' },
    }),
    probe: (port) => probeTemporal({ address: `127.0.0.1:${port}`, namespace: marker }),
  });
  return `127.0.0.1:${port}`;
}

const newNamespace = (): string => `saga-chaos-${randomBytes(4).toString('hex')}`;

export function databaseFile(folder: string, namespace: string): string {
  return join(folder, 'temporal', `${namespace}.db`);
}

/** Its database is in `folder`, or else in memory. */
export async function startTemporal(host: Host, folder?: string): Promise<TemporalServer> {
  const namespace = newNamespace();
  const file = folder && databaseFile(folder, namespace);
  if (file) await mkdir(dirname(file), { recursive: true });
  const address = await launch(host, { marker: `${namespace}-idle`, file, flags: ['--headless'] });
  await askTemporal({ address }, START_MS, async ({ workflowService, operatorService }) => {
    // Protobuf takes a number where its types ask for a Long.
    const workflowExecutionRetentionPeriod = { seconds: RETENTION_SECONDS as never };
    await workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod });
    await operatorService.addSearchAttributes({ namespace, searchAttributes: SEARCH_ATTRIBUTES });
  });
  // A saga's end that had yet to reach the list would later overwrite its verdict there.
  const query = 'ChaosSuite is not null and ExecutionStatus = "Running"';
  host.onClose(() =>
    askTemporal({ address }, 5000, ({ workflowService }) =>
      poll(3000, async () =>
        (await workflowService.countWorkflowExecutions({ namespace, query })).count.isZero(),
      ),
    ),
  );
  return { address, namespace, own: true };
}

/** Opens a saved database, which it changes. Returns the server's address and its UI's origin. */
export async function reopenTemporal(
  host: Host,
  file: string,
  uiPort?: number,
): Promise<{ address: string; ui: string }> {
  const port = await getPort({ host: '127.0.0.1', port: uiPort });
  if (uiPort && port !== uiPort)
    throw new UsageError(
      `Port ${uiPort} is taken. Choose another with --port, or leave that out for a free one.`,
    );
  const address = await launch(host, {
    marker: `${newNamespace()}-idle`,
    file,
    flags: [`--ui-port=${port}`],
  });
  return { address, ui: `http://127.0.0.1:${port}` };
}
