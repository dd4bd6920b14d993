import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { condaForge, findProgram } from './install.js';
import type { Program } from './install.js';
import { startServer } from './server.js';
import type { Host } from './server.js';

export interface TemporalServer {
  address: string;
  namespace: string;
}

const VERSION = '1.7.0';

export const TEMPORAL: Program = {
  name: 'Temporal',
  version: VERSION,
  binary: 'temporal',
  sources: [
    condaForge(`temporalio-cli=${VERSION}`),
    {
      name: "the Temporal SDK's download",
      async install(prefix) {
        const downloadDir = join(prefix, 'bin');
        await mkdir(downloadDir, { recursive: true });
        // The SDK downloads only on the way to starting a server.
        const { TestWorkflowEnvironment } = await import('@temporalio/testing');
        const executable = { type: 'cached-download', version: `v${VERSION}`, downloadDir } as const;
        await (await TestWorkflowEnvironment.createLocal({ server: { executable } })).teardown();
        const [file] = await readdir(downloadDir);
        await rename(join(downloadDir, file!), join(downloadDir, 'temporal'));
      },
    },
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
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'system.enableActivityEagerExecution': true,
}).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`);

export async function probeTemporal({ address, namespace }: TemporalServer): Promise<void> {
  const connection = Connection.lazy({ address, interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + 5000, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
  } finally {
    await connection.close();
  }
}

export async function startTemporal(host: Host): Promise<TemporalServer> {
  const command = await findProgram(TEMPORAL, host.say);
  const namespace = `saga-chaos-${randomBytes(4).toString('hex')}`;
  const at = (port: number): TemporalServer => ({ address: `127.0.0.1:${port}`, namespace });
  return at(
    await startServer(host, {
      name: 'Temporal',
      ward: (port) => ({
        command,
        args: [
          'server',
          'start-dev',
          '--headless',
          '--ip=127.0.0.1',
          `--port=${port}`,
          `--namespace=${namespace}`,
        ].concat('--disable-config-file', '--log-level=error', TEMPORAL_TUNING),
        // It lives for minutes, so memory is cheaper than collecting it.
        env: { GOGC: '400' },
        stopSignal: 'SIGKILL',
      }),
      probe: (port) => probeTemporal(at(port)),
    }),
  );
}
