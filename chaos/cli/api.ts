import { fileURLToPath } from 'node:url';
import type { Report } from '../core/report.js';
import type { EngineName } from '../core/trial.js';

/** The flags of `saga-chaos run`, by the same names. */
export interface SearchOptions {
  engine?: EngineName;
  depth?: number;
  sample?: number;
  exhaustive?: boolean;
  deployFrom?: string;
  seed?: number;
  grep?: string;
  /** Such as `1/4`. */
  shard?: string;
  maxTrials?: number;
  /** In seconds. */
  maxTime?: number;
  bail?: boolean;
  concurrency?: number;
  realWaits?: boolean;
  pinned?: boolean;
  repeat?: number;
  reporter?: 'junit';
  known?: string;
  output?: string;
  temporal?: string;
  namespace?: string;
  tls?: boolean;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsServerName?: string;
  postgres?: string;
  toxiproxy?: string;
}

/**
 * Runs a suite's search, and resolves to its report: `exitCode` is 0 only if all held and no question is
 * open. It rejects on a mistake in the suite or the options. The search gets a process of its own, apart from the
 * test runner's mocks.
 */
export async function runSuite(suite: string | URL, options: SearchOptions = {}): Promise<Report> {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? flag : value === false || value === undefined ? [] : `${flag}=${String(value)}`;
  });
  const source = typeof suite === 'string' ? suite : fileURLToPath(suite);
  const main = fileURLToPath(new URL('main.js', import.meta.url));

  const { execa } = await import('execa');
  const { stdout, stderr, exitCode } = await execa(
    process.execPath,
    [main, 'run', '--reporter=json', ...flags, '--', source],
    {
      reject: false,
      maxBuffer: 1e9,
    },
  );
  if (exitCode === 2 || stdout === '') throw new Error(stderr);
  return JSON.parse(stdout) as Report;
}
