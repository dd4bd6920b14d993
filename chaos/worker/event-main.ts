// A process that runs one of the suite's relays, or its consumer.
import { readSync } from 'node:fs';
import { inspect } from 'node:util';
import { createBirpc } from 'birpc';
import type pg from 'pg';
import type { StandInRoutes } from '../network/stand-in-name.js';
import type { PostgresConversation } from '../protocols/postgres/conversation.js';
import { postgres } from '../protocols/postgres/postgres.js';
import { importSuite } from '../suite/import-suite.js';
import type { EventContext } from '../suite/contexts.js';
import { joinHarness } from './fork-child.js';
import { copiesOf } from './hooks/copies-of.js';
import { hookHttpClients } from './hooks/http-clients.js';
import { follow, statementText } from './hooks/pg.js';
import { Sockets, type SocketsHarness } from './hooks/sockets.js';

export interface ProcessSetup {
  role: 'relay' | 'consumer';
  suiteFile: string;
  context: EventContext<unknown>;
  env: Record<string, string>;
  hosts: string[];
  standIns?: StandInRoutes;
}

export interface ProcessSide {
  /** Returns an HTTP consumer's URL. */
  start(setup: ProcessSetup): Promise<string | undefined>;
  /** Has the process kill itself at its next commit, or no longer. With `naming`, the transaction has to name that. */
  dieAtCommit(side: string | undefined, naming?: string): void;
  /** Once it has answered, it runs no code until a byte arrives on the spare pipe. */
  pause(): void;
}

const SPARE_PIPE = 4;
let dieAt: { side?: string; naming?: string } = {};

/** Whether a query's text or values hold `text`. */
function names([query, values]: unknown[], text: string): boolean {
  const given = Array.isArray(values) ? values : (query as pg.QueryConfig).values;
  return [statementText(query), ...((given ?? []) as unknown[])].some((part) =>
    (typeof part === 'string' || Buffer.isBuffer(part) ? part : inspect(part, { depth: 8 })).includes(text),
  );
}

function watchCommits({ Client }: typeof pg): void {
  const prototype = Client.prototype as unknown as {
    query: (this: pg.Client, ...args: unknown[]) => unknown;
  };
  const { query } = prototype;
  const conversations = new WeakMap<pg.Client, PostgresConversation>();
  /** The clients whose open transaction has named what it has to. */
  const marked = new WeakSet<pg.Client>();
  const die = (): boolean => process.kill(process.pid, 'SIGKILL');

  prototype.query = function (...args) {
    if (!conversations.has(this)) {
      const opened = postgres.open();
      conversations.set(this, opened);
      follow(this.connection, (reply) => opened.reply(reply));
      this.connection.prependListener(
        'readyForQuery',
        ({ status }: { status: string }) => status === 'I' && marked.delete(this),
      );
    }
    const { side, naming } = dieAt;
    if (naming && names(args, naming)) marked.add(this);
    if (
      conversations.get(this)!.request(statementText(args[0])).commits &&
      side &&
      (!naming || marked.has(this))
    ) {
      if (side === 'before') die();
      else this.connection.prependOnceListener('readyForQuery', die);
    }
    return query.apply(this, args);
  };
}

const harness: SocketsHarness = createBirpc<SocketsHarness, ProcessSide>(
  {
    async start({ role, suiteFile, context, env, hosts, standIns }) {
      Object.assign(process.env, env);
      const sockets = new Sockets(harness, { hosts, proxies: {} });
      if (standIns && Object.keys(standIns.ports).length > 0) hookHttpClients(suiteFile, sockets, standIns);
      if (role === 'consumer') copiesOf<typeof pg>('pg', suiteFile).forEach(watchCommits);
      const result = await (await importSuite(suiteFile)).eventPath![role]!(context);
      return typeof result === 'string' ? result : undefined;
    },
    dieAtCommit: (side, naming) => void (dieAt = { side, naming }),
    // Not SIGSTOP: a stopped process would outlive a harness that is killed.
    pause: () => void setImmediate(() => readSync(SPARE_PIPE, Buffer.alloc(1))),
  },
  joinHarness(),
);
