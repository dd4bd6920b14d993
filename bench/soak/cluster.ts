import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { START_MS, type Host } from '../../chaos/core/host.js';
import { poll, succeeds } from '../../chaos/core/wait.js';
import { listen } from '../../chaos/network/listen.js';
import { CleanUps } from '../../chaos/run/clean-ups.js';
import { execute, startPostgres, type PostgresOptions } from '../../chaos/servers/postgres.js';

interface Node {
  url: string;
  /** As in a crash: nothing more is written or shipped. */
  stop(): Promise<void>;
}

/** A Postgres whose address, like a name in DNS, leads each new connection to whichever server is the primary. */
export interface Cluster {
  url: string;
  /** Starts a streaming standby. Resolves to the function that promotes it, with whatever it has received by then. */
  addStandby(): Promise<
    (old: 'crashes' | 'turns read-only', split?: () => Promise<unknown>) => Promise<void>
  >;
  /** Takes a base backup. Resolves to the function that puts it in the primary's place. */
  backUp(): Promise<() => Promise<void>>;
}

export async function startCluster(host: Host, settings?: string[]): Promise<Cluster> {
  async function start(copyOf?: PostgresOptions['copyOf']): Promise<Node> {
    const own = new CleanUps(host.say);
    const stop = (): Promise<void> => own.run();
    host.onClose(stop);
    return { url: await startPostgres({ ...host, onClose: own.add }, { settings, copyOf }), stop };
  }

  let primary = await start();
  let demoted: Node | undefined;
  const router = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: '127.0.0.1', port: Number(new URL(primary.url).port), noDelay: true });
    pipeline(client, server, client, () => server.destroy());
  });
  host.onClose(() => void router.close());

  return {
    url: Object.assign(new URL(primary.url), { port: (await listen(router)).port }).href,
    async addStandby() {
      const standby = await start({ url: primary.url, standby: true });
      // `split` runs while the old primary still takes writes, which the new one will lack.
      return async (old, split) => {
        // A statement that waited for the promotion could be cancelled by the last of the recovery.
        await execute(standby.url, 'select pg_promote(wait => false)');
        if (!(await poll(START_MS, () => succeeds(execute(standby.url, 'begin read write')))))
          throw new Error('The standby was not promoted');
        await split?.();
        if (old === 'crashes') await primary.stop();
        else {
          // Its sessions stay open, as they do where a hosted database demotes its writer.
          await execute(primary.url, 'alter system set default_transaction_read_only = on');
          await execute(primary.url, 'select pg_reload_conf()');
        }
        const earlier = demoted;
        [demoted, primary] = [primary, standby];
        await earlier?.stop();
      };
    },
    async backUp() {
      const copy = await start({ url: primary.url, standby: false });
      return async () => {
        await primary.stop();
        primary = copy;
      };
    },
  };
}
