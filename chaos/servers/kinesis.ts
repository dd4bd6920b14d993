import { realpath } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Host } from '../core/host.js';
import { poll } from '../core/wait.js';
import { callKinesis } from '../network/call-kinesis.js';
import { findProgram, type Program } from './install.js';
import { startServer } from './server.js';

const VERSION = '3.3.3';
const PACKAGE = `kinesalite@${VERSION}`;
const ACTIVE_MS = 60_000;

const KINESALITE: Program = {
  name: 'kinesalite',
  version: VERSION,
  binary: 'kinesalite',
  sources: [
    {
      name: 'npm',
      needs: 'npm',
      // npm checks each package against the registry's index.
      install: (prefix) =>
        execa('npm', ['install', '--global', '--ignore-scripts', '--prefix', prefix, PACKAGE]),
    },
  ],
  command: `npm install --global ${PACKAGE}`,
};

async function createStream(url: string, StreamName: string, ShardCount: number): Promise<void> {
  const call = async (operation: string, input: object): Promise<string> => {
    const { status, body } = await callKinesis(url, operation, { StreamName, ...input });
    if (status !== 200) throw new Error(`Could not create the stream ${StreamName}: ${JSON.stringify(body)}`);
    return JSON.stringify(body);
  };
  await call('CreateStream', { ShardCount });
  const active = async (): Promise<boolean> =>
    (await call('DescribeStreamSummary', {})).includes('"StreamStatus":"ACTIVE"');
  if (!(await poll(ACTIVE_MS, active))) throw new Error(`The stream ${StreamName} did not become active`);
}

/** Starts an emulator with these streams, each with its number of shards. Returns its URL. */
export async function startKinesis(host: Host, streams: Record<string, number>): Promise<string> {
  const command = await realpath(await findProgram(KINESALITE, host.say));
  const main = fileURLToPath(new URL('kinesis-main.js', import.meta.url));
  const urlAt = (port: number): string => `http://127.0.0.1:${port}`;
  const url = urlAt(
    await startServer(host, {
      name: 'Kinesis',
      launch: (port) => ({
        command: process.execPath,
        args: [main, command, String(port)],
      }),
      probe: (port) => callKinesis(urlAt(port), 'ListStreams', {}),
    }),
  );
  for (const [name, shards] of Object.entries(streams)) await createStream(url, name, shards);
  return url;
}
