import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, installOnce, packageCommand, type Program } from './install.js';
import { KAFKA_JARS, KAFKA_VERSION } from './kafka-jars.js';
import { downloadJars } from './maven-central.js';
import { startServer, type OnUp, type ServerCommand } from './server.js';

/** macOS has a `java` that only says where to get one, and Kafka needs Java 17 or later. */
async function isRecent(java: string): Promise<boolean> {
  const { stdout = '' } = await execa(java, ['--version'], { reject: false });
  return Number(/^\S+ (\d+)/m.exec(stdout)?.[1]) >= 17;
}

export const JAVA: Program = {
  name: 'Java',
  version: '25.0.2',
  binary: 'java',
  fits: isRecent,
  sources: [condaForge('openjdk=25.0.2')],
  command: packageCommand({
    brew: 'openjdk',
    apt: 'default-jre-headless',
    dnf: 'java-latest-openjdk-headless',
  }),
};

/** Quick to start, and small. */
const JVM = [
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
];

const SETTINGS = [
  'process.roles=broker,controller',
  'node.id=1',
  'controller.listener.names=CONTROLLER',
  'num.partitions=4',
  // The interceptor reads what consumers fetch, whatever producers have compressed it with.
  'compression.type=uncompressed',
  'offsets.topic.num.partitions=1',
  'offsets.topic.replication.factor=1',
  'transaction.state.log.num.partitions=1',
  'transaction.state.log.replication.factor=1',
  'transaction.state.log.min.isr=1',
  'group.initial.rebalance.delay.ms=0',
  'group.min.session.timeout.ms=1000',
  'log.cleaner.dedupe.buffer.size=4194304',
];

/** A request for the cluster's metadata and no topic's: its length, API 3, version 2, a number and a client's name. */
const METADATA = Buffer.from('0000000e 0003 0002 00000001 0000 00000000'.replaceAll(' ', ''), 'hex');

async function probe(clusterId: string, port: number): Promise<void> {
  const socket = connect({ host: '127.0.0.1', port }).on('error', () => {});
  try {
    socket.write(METADATA);
    const [reply] = (await once(socket, 'data', { signal: AbortSignal.timeout(2000) })) as [Buffer];
    // It lists itself once it is ready to lead partitions.
    if (!reply.includes(clusterId) || !reply.includes('127.0.0.1')) throw new Error('It is not ready');
  } finally {
    socket.destroy();
  }
}

function installJars({ say }: Host): Promise<string> {
  return installOnce(`kafka-${KAFKA_VERSION}`, async (prefix) => {
    say(`Installing Kafka ${KAFKA_VERSION} from Maven Central into ${prefix}`);
    await downloadJars(KAFKA_JARS, prefix).catch((cause: unknown) => {
      const advice = 'Check the network (a proxy goes in HTTPS_PROXY) and try again';
      throw new Error(`Kafka could not be installed. ${advice}`, { cause });
    });
  });
}

async function prepare(java: string, jars: string, clusterId: string, port: number): Promise<ServerCommand> {
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-kafka-'));
  const controller = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  const own = [
    `listeners=PLAINTEXT://127.0.0.1:${port},CONTROLLER://${controller}`,
    `controller.quorum.voters=1@${controller}`,
    'log.dirs=data',
  ];
  const args = [...JVM, `-Djava.io.tmpdir=${folder}`, '-cp', join(jars, '*')];
  try {
    await writeFile(join(folder, 'server.properties'), [...SETTINGS, ...own, ''].join('\n'));
    const format = [
      'kafka.tools.StorageTool',
      'format',
      `--cluster-id=${clusterId}`,
      '--config=server.properties',
    ];
    await execa(java, [...args, ...format], {
      cwd: folder,
      extendEnv: false,
      env: { PATH: process.env.PATH },
    });
  } catch (cause) {
    await rm(folder, { recursive: true, force: true });
    throw new Error(`Kafka did not start with ${java}. It needs Java 17 or later`, { cause });
  }
  args.push('kafka.Kafka', 'server.properties');
  return { command: java, args, cwd: folder, folder };
}

/** One broker that is its own controller, and makes a topic when it is first asked for. Returns `kafka://host:port`. */
export async function startKafka(host: Host, onUp?: OnUp): Promise<string> {
  const [java, jars] = await Promise.all([findProgram(JAVA, host.say), installJars(host)]);
  const clusterId = randomBytes(16).toString('base64url');
  const port = await startServer(host, {
    name: 'Kafka',
    onUp,
    launch: (port) => prepare(java, jars, clusterId, port),
    probe: (port) => probe(clusterId, port),
  });
  return `kafka://127.0.0.1:${port}`;
}
