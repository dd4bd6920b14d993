import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Command } from 'commander';
import { UsageError } from '../core/errors.js';
import { REPLY_FAULTS } from '../faults/reply/reply-faults.js';
import { authorityOf } from '../network/address.js';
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
    throw new UsageError(
      'The proxy needs the http or https URL of the real service, such as https://api.openai.com/v1.',
    );
  const { createSidecar } = await import('../run/sidecar.js');
  const server = createSidecar(target, {
    faults,
    path,
    seed,
    log: (line) => console.log(JSON.stringify(line)),
  });

  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    throw new UsageError(`The proxy could not listen on port ${port} of ${host}`, { cause });
  });
  const own = `http://${authorityOf({ host, port: (server.address() as AddressInfo).port })}`;
  console.error(`Use ${own}${target.pathname} in place of ${target.origin}${target.pathname}`);
  await stopped;
  server.close().closeAllConnections();
}

function faultsHelp(): string {
  const entries = REPLY_FAULTS.map(({ name, modes = [], description }) => {
    const forms = modes.map((mode) => `${name}.${mode}`).join(', ');
    return `  ${name}${forms && ` (or one of ${forms})`}\n      ${description}`;
  });
  return `
Example:
  npx saga-chaos proxy https://api.openai.com/v1 --port 8400 --fault http-429=10%

Faults:
${entries.join('\n')}`;
}

export function addProxyCommand(program: Command): void {
  program
    .command('proxy')
    .summary("put faults into a model's or a tool's replies, for an agent in any language")
    .description(
      'Passes HTTP requests on to a model or a tool, and puts faults into the replies. ' +
        'Give your agent the URL that it prints, in place of the real one. ' +
        'It logs each request as a line of JSON, and does not judge what the agent does.',
    )
    .argument('<url>', 'the URL of the real service')
    .option(
      '--fault <name[=n%]>',
      'a fault from the list below, and the share of requests to hit (default: all); can be given more than once',
      (name, names: string[] = []) => [...names, name],
    )
    .option('--path <text>', 'hit only the requests whose path contains this text')
    .option('--seed <n>', 'decides which requests are hit', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--port <n>', 'the port to listen on; 0 takes a free one', wholeNumber(0, 65_535), 0)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addHelpText('after', faultsHelp())
    .action(proxy);
}
