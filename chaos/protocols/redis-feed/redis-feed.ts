import { addressOf, isLoopback } from '../../network/address.js';
import { coalesced, type ChangeFeed, type CommitListener, type FeedOptions } from '../change-feed.js';
import type { RowChange } from '../change-feed.js';
import { commandHash } from '../redis.js';
import { openMonitor, type Monitored } from './monitor.js';
import { eventRows, keyRows, looseRow } from './rows.js';
import { openShadow, type Shadow } from './shadow.js';

/** Has the shadow do what the real server did, and gives the changed rows if they are `wanted`. */
async function follow(shadow: Shadow, command: Monitored, wanted: boolean): Promise<RowChange[]> {
  const { verb, words } = command;
  // Other events come of keys that expire, and of blocked clients that are served.
  const events = command.events.filter(
    ({ key, name }) => !/^(expired|evicted)$/.test(name) && words.some((word) => word.equals(key)),
  );
  const dropping = command.events
    .filter((event) => (events.includes(event) ? /^new$/ : /^(expired|evicted|del)$/).test(event.name))
    .map((event) => shadow.drop(event));
  const keys = new Map(events.map(({ key }) => [key.toString('latin1'), key]));
  // A stream's ids are the real server's own.
  const replays =
    verb.startsWith('flush') || events.some(({ name }) => !/^(x.*|new|expire|persist)$/.test(name));
  const [changes] = await Promise.all([
    replays ? shadow.replay(command, [...keys.values()], wanted) : [],
    ...dropping,
  ]);
  if (!wanted) return [];
  if (/^s?publish$/.test(verb)) return [looseRow(words[1]!, 'after', words)];
  if (verb.startsWith('flush')) return [looseRow(Buffer.from(verb), 'before', words)];
  const rows = changes.flatMap((change) => keyRows(command, change));
  return rows.length > 0 ? rows : eventRows({ ...command, events });
}

/** Puts together the commands of one script, or of one MULTI. */
class Transactions {
  /** Resolves when all that have ended have been handed over. */
  done: Promise<unknown> = Promise.resolve();
  private readonly inMulti = new Set<number>();
  private current?: {
    port: number;
    words: Buffer[];
    hear?: ReturnType<CommitListener> | null;
    rows: Promise<RowChange[]>[];
  };

  constructor(
    private readonly shadow: Shadow,
    private readonly options: FeedOptions,
  ) {}

  add(command: Monitored): void {
    const { port, verb, words, events } = command;
    if (port !== undefined) {
      if (verb === 'exec' || verb === 'discard') this.inMulti.delete(port);
      if (port !== this.current?.port || !this.inMulti.has(port)) this.end();
      if (verb === 'multi') return void this.inMulti.add(port);
      this.current ??= { port, words, rows: [] };
    }
    if (events.length === 0 && !/^(s?publish|flush(db|all))$/.test(verb)) return;
    const { current } = this;
    if (current && current.hear === undefined) current.hear = this.options.listener(current.port) ?? null;
    const rows = follow(this.shadow, command, Boolean(current?.hear)).catch((cause: unknown) => {
      this.options.fail(new Error("Redis's changes could not be read", { cause }));
      return [];
    });
    current?.rows.push(rows);
  }

  end(): void {
    const { hear, rows, words } = this.current ?? {};
    this.current = undefined;
    if (!hear) return;
    this.done = this.done.then(async () =>
      hear({ rows: (await Promise.all(rows!)).flat(), command: commandHash(words!) }),
    );
  }
}

/** `shadowUrl` is that of an empty server. Open it before anything is written. Gives nothing if the server is too old. */
export async function openRedisFeed(
  url: string,
  shadowUrl: string,
  options: FeedOptions,
): Promise<ChangeFeed | undefined> {
  const shadow = await openShadow(shadowUrl);
  const transactions = new Transactions(shadow, options);
  const monitor = await openMonitor(new URL(url), (command) => transactions.add(command), options.fail);
  if (!monitor) return void shadow.close();
  const { port } = addressOf(new URL(url));
  return {
    store: 'redis',
    catchUp: coalesced(async () => {
      await new Promise((resolve) => monitor.catchUp(() => resolve(transactions.end())));
      await transactions.done;
    }),
    carries: (_, { target }) => target.port === port && isLoopback(target.host),
    sessionOf: (_, { servicePort }) => servicePort,
    isRunning: () => false,
    close: () => (monitor.close(), shadow.close()),
  };
}
