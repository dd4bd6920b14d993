import type { Host } from '../../core/host.js';
import type { PutBack } from '../../core/put-back.js';
import { activitiesIn } from '../../core/steps.js';
import { runSqlFiles, runWhileTablesExist, sqlFiles, type SqlFile } from '../../servers/migrations.js';
import type { RunServers } from '../../servers/servers.js';
import { hasFiles, hasStore } from '../../suite/suite-schema.js';
import type { Suite } from '../../suite/suite.js';
import type { StoreUrls } from '../../suite/contexts.js';
import { StoreWatch } from '../../trial/stores/store-watch.js';
import { startFileStore } from './file-store.js';
import { startMysqlStore } from './mysql-store.js';
import { startPostgresStore } from './postgres-store.js';
import { startRedisStore } from './redis-store.js';
import type { Store } from './store.js';

export function urlsIn(env: Record<string, string>): StoreUrls {
  return {
    databaseUrl: env.DATABASE_URL ?? '',
    mysqlUrl: env.MYSQL_URL,
    redisUrl: env.REDIS_URL ?? '',
  };
}

/** These run once for all trials, or judge by something that does, and so tie a suite to one set of stores. */
const SHARED_PARTS = [
  ...(['webServer', 'setup', 'eventPath', 'effects', 'events', 'invariants', 'parked', 'atRest'] as const),
  ...(['rabbitmq', 'kafka', 'kinesis', 'proxies'] as const),
];

function watchFor(host: Host, { effects, steps, reads = [] }: Partial<Suite>): StoreWatch {
  const inLedger = new Set(effects ? [...activitiesIn(steps), ...reads] : []);
  return new StoreWatch((activity) => !inLedger.has(activity), host.fail);
}

/** The stores that a suite asks for. */
export class SuiteStores {
  /** Set if there are any, and trials are to run on them. */
  readonly watch?: StoreWatch;
  private all: Store[] = [];
  private lateSeeds: SqlFile[] = [];

  constructor(
    private readonly host: Host,
    private readonly definition: Partial<Suite>,
    forTrials: boolean,
  ) {
    if (forTrials && hasStore(definition)) this.watch = watchFor(host, definition);
  }

  get env(): Record<string, string> {
    return Object.fromEntries(this.all.flatMap(({ env }) => Object.entries(env)));
  }

  /** For the web servers. */
  get served(): Record<string, string> {
    return Object.fromEntries(this.all.flatMap(({ env, served }) => Object.entries({ ...env, ...served })));
  }

  /** That of the database which the suite's `migrations` are for. */
  get migrate(): NonNullable<Store['migrate']> {
    return this.all.find(({ migrate }) => migrate)!.migrate!;
  }

  /** Why a worker cannot be given a copy of them, if it cannot. */
  get uncopied(): string | undefined {
    const part = this.sharedPart;
    if (part) return `the suite has \`${part}\``;
    return this.all.every((store) => store.copy !== undefined) ? undefined : 'its database cannot be copied';
  }

  private get sharedPart(): string | undefined {
    return SHARED_PARTS.find((key) => [this.definition[key] || []].flat().length > 0);
  }

  /** `folder` is the suite's. */
  async start(servers: RunServers, folder: string): Promise<void> {
    const { host, watch, definition } = this;
    const context = { host, watch, hasWebServers: [definition.webServer ?? []].flat().length > 0 };
    const starting = [
      definition.postgres && startPostgresStore(context, servers),
      definition.mysql && startMysqlStore(context, !definition.postgres),
      hasFiles(definition) && startFileStore(context, servers, definition, folder),
      definition.redis && startRedisStore(context),
    ];
    this.all = await Promise.all(starting.flatMap((store) => store || []));
  }

  /** Many applications make their tables as they start, so a seed that lacks its table waits for `seedRest`. */
  async seed(folder: string): Promise<void> {
    const files = sqlFiles('seeds', [this.definition.seeds ?? []].flat(), folder);
    if (files.length > 0) this.lateSeeds = await runWhileTablesExist(this.migrate, files);
  }

  /** For when a worker has started on these stores. */
  async seedRest(): Promise<void> {
    if (this.lateSeeds.length > 0) await runSqlFiles(this.migrate, this.lateSeeds);
  }

  async prepared(): Promise<void> {
    const mayBeCopied = this.watch !== undefined && !this.sharedPart && this.definition.freshData !== false;
    for (const store of this.all) await store.prepared(mayBeCopied);
  }

  /** Gives nothing if the data of any of them cannot be put back. */
  async save(): Promise<PutBack | undefined> {
    const saved = await Promise.all(this.all.map(async (store) => store.save()));
    if (!saved.every((putBack) => putBack !== undefined)) return undefined;
    return async (stopWorkers) => void (await Promise.all(saved.map((putBack) => putBack(stopWorkers))));
  }

  async copy(): Promise<SuiteStores> {
    const { host, definition } = this;
    const copy = new SuiteStores(host, definition, true);
    copy.lateSeeds = this.lateSeeds;
    copy.all = await Promise.all(this.all.map((store) => store.copy!({ host, watch: copy.watch })));
    for (const store of copy.all) await store.prepared(false);
    return copy;
  }
}
