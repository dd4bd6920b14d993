// A process that runs one of the suite's relays, or its consumer.
import { readSync } from 'node:fs';
import { createBirpc } from 'birpc';
import type pg from 'pg';
import type { PostgresConversation } from '../protocols/postgres/conversation.js';
import { postgres } from '../protocols/postgres/postgres.js';
import { importSuite } from '../suite/import-suite.js';
import type { EventContext } from '../suite/suite.js';
import { joinHarness } from './fork-child.js';
import { copiesOf } from './hooks/copies-of.js';
import { follow, statementText } from './hooks/pg.js';
import { Sockets, type SocketsHarness } from './hooks/sockets.js';

export interface ProcessSetup {
  role: 'relay' | 'consumer';
  suiteFile: string;
  context: EventContext<unknown>;
  env: Record<string, string>;
  hosts: string[];
}

export interface ProcessSide {
  /** Returns an HTTP consumer's URL. */
  start(setup: ProcessSetup): Promise<string | undefined>;
  /** Has the process kill itself at its next commit, or no longer. */
  dieAtCommit(side: string | undefined): void;
  /** Once it has answered, it runs no code until a byte arrives on the spare pipe. */
  pause(): void;
}

const SPARE_PIPE = 4;
let dieAt: string | undefined;

function watchCommits({ Client }: typeof pg): void {
  const prototype = Client.prototype as unknown as {
    query: (this: pg.Client, ...args: unknown[]) => unknown;
  };
  const { query } = prototype;
  const conversations = new WeakMap<pg.Client, PostgresConversation>();
  const die = (): boolean => process.kill(process.pid, 'SIGKILL');

  prototype.query = function (...args) {
    if (!conversations.has(this)) {
      const opened = postgres.open();
      conversations.set(this, opened);
      follow(this.connection, (reply) => opened.reply(reply));
    }
    if (conversations.get(this)!.request(statementText(args[0])).commits && dieAt) {
      if (dieAt === 'before') die();
      else this.connection.prependOnceListener('readyForQuery', die);
    }
    return query.apply(this, args);
  };
}

const harness: SocketsHarness = createBirpc<SocketsHarness, ProcessSide>(
  {
    async start({ role, suiteFile, context, env, hosts }) {
      Object.assign(process.env, env);
      new Sockets(harness, { hosts, proxies: {} });
      if (role === 'consumer') copiesOf<typeof pg>('pg', suiteFile).forEach(watchCommits);
      const result = await (await importSuite(suiteFile)).eventPath![role]!(context);
      return typeof result === 'string' ? result : undefined;
    },
    dieAtCommit: (side) => void (dieAt = side),
    // Not SIGSTOP: a stopped process would outlive a harness that is killed.
    pause: () => void setImmediate(() => readSync(SPARE_PIPE, Buffer.alloc(1))),
  },
  joinHarness(),
);
