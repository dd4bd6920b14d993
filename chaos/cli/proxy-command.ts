import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Command } from 'commander';
import { UsageError } from '../core/errors.js';
import { REPLY_FORMS } from '../faults/reply/reply-faults.js';
import { wholeNumber } from './parse.js';

interface Options {
  fault?: string[];
  path?: string;
  seed: number;
  port: number;
  host: string;
}

async function proxy(url: string, { fault: faults = [], path, seed, port, host }: Options): Promise<void> {
  const target = URL.parse(url);
  if (!target || !/^https?:$/.test(target.protocol))
    throw new UsageError('Expected an http or https URL to stand in front of');
  const { createSidecar } = await import('../run/sidecar.js');
  const server = createSidecar(target, {
    faults,
    path,
    seed,
    log: (line) => console.log(JSON.stringify(line)),
  });

  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    throw new UsageError(`Could not listen on port ${port} of ${host}`, { cause });
  });
  const own = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  console.error(`Use ${own}${target.pathname} in place of ${target.origin}${target.pathname}`);
  await stopped;
  server.close().closeAllConnections();
}

export function addProxyCommand(program: Command): void {
  program
    .command('proxy')
    .description('stand in front of a model or a tool, and put faults into its replies')
    .argument('<url>', 'the real endpoint')
    .option(
      '--fault <name[=n%]>',
      'a fault, and the share of requests that it hits; can be repeated',
      (name, names: string[] = []) => [...names, name],
    )
    .option('--path <text>', 'fault only requests whose path contains the text')
    .option('--seed <n>', 'decides which requests are hit', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--port <n>', 'where to listen; 0 takes a free port', wholeNumber(0, 65_535), 0)
    .option('--host <address>', 'likewise', '127.0.0.1')
    .addHelpText('after', `\nFaults:\n  ${[...REPLY_FORMS.keys()].join('\n  ')}`)
    .action(proxy);
}
