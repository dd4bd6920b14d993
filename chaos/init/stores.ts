// Which stores a project has, and the variables that lead to them.
import { isLoopback } from '../network/address.js';
import { composeStores, type ComposeStore, type Store } from './compose.js';
import type { Variable } from './variables.js';

export type Stores = Partial<Record<Store, boolean>>;

const STORES: Record<Store, { variable: string; scheme: RegExp; name: RegExp }> = {
  postgres: { variable: 'DATABASE_URL', scheme: /^postgres(ql)?:/, name: /(^|_)(PG|POSTGRES|DB_|DATABASE)/ },
  mysql: { variable: 'MYSQL_URL', scheme: /^(mysql|mariadb):/, name: /(^|_)(MYSQL|MARIADB|DB_|DATABASE)/ },
  redis: { variable: 'REDIS_URL', scheme: /^rediss?:/, name: /(^|_)REDIS/ },
};
const ALL = Object.keys(STORES) as Store[];

const PARTS: [RegExp, string][] = [
  [/(URL|URI|DSN|STRING)$/, ''],
  [/HOST(NAME)?$/, '.hostname'],
  [/PORT$/, '.port'],
  [/USER(NAME)?$/, '.username'],
  [/PASS(WORD)?$|PWD$/, '.password'],
  [/(NAME|DATABASE|(?<=_)DB)$/, '.database'],
];

const valuesOf = ({ sample, fallback, own }: Variable): string[] =>
  [sample, fallback, own].filter((value) => value !== undefined);
const partOf = (name: string): [RegExp, string] | undefined => PARTS.find(([pattern]) => pattern.test(name));

/** The store that a variable's value leads to, and the template that would lead to the harness's in its place. */
function addressIn(variable: Variable, containers: ComposeStore[]): [Store, string] | undefined {
  const part = partOf(variable.name)?.[1];
  for (const value of valuesOf(variable)) {
    const store = ALL.find((each) => STORES[each].scheme.test(value));
    if (store) return [store, '${@}'];
    const [, host = '', port] = /^([\w.-]+):(\d+)$/.exec(value) ?? [];
    for (const { store, host: own, ports } of containers) {
      if (host === own || (isLoopback(host) && ports.includes(port!)))
        return [store, '${@.hostname}:${@.port}'];
      if (part === '.hostname' ? value === own : part === '.port' && ports.includes(value))
        return [store, `\${@${part}}`];
    }
  }
}

/** The variables that the harness itself sets for these stores, each as the template that stands for it. */
export function storeVariables(stores: Stores): Record<string, string> {
  const names = ALL.flatMap((store) => (stores[store] ? STORES[store].variable : []));
  if (stores.mysql) names.push(STORES.postgres.variable);
  return Object.fromEntries(names.map((name) => [name, `\${${name}}`]));
}

/** Those that the variables lead to, by their values and the project's Compose file. */
export function storesBehind(variables: Variable[]): Stores {
  const containers = composeStores();
  return Object.fromEntries(
    variables.flatMap((each) => addressIn(each, containers)?.[0] ?? []).map((store) => [store, true]),
  );
}

/** Set even if the shell or `.env` has them, since those would lead to the user's own servers. */
export function serverSettings(variables: Variable[], stores: Stores): Record<string, string> {
  const containers = composeStores();
  const addresses = new Map(variables.map((each) => [each.name, addressIn(each, containers)]));
  // `ORDERS_USER` goes with `ORDERS_HOST`.
  const prefixes = [...addresses].flatMap(([name, address]) => {
    const prefix = name.replace(/[^_]*$/, '');
    return address && address[1] !== '${@}' && prefix ? { prefix, store: address[0] } : [];
  });
  const started = ALL.filter((store) => stores[store]);

  const env: Record<string, string> = {};
  for (const [name, address] of addresses) {
    const store =
      address?.[0] ??
      prefixes.find(({ prefix }) => name.replace(/[^_]*$/, '') === prefix)?.store ??
      started.findLast((each) => each === 'redis' && STORES.redis.name.test(name)) ??
      started.find((each) => STORES[each].name.test(name));
    if (!store || !started.includes(store)) continue;
    const part = partOf(name)?.[1];
    // Redis's databases are numbers, and any will do.
    const hasPart = part !== undefined && !(store === 'redis' && part === '.database');
    const template = address?.[1] ?? (hasPart ? `\${@${part}}` : undefined);
    const isDialect = store !== 'redis' && /_(TYPE|DRIVER|DIALECT|CLIENT|CONNECT(ION)?)$/.test(name);
    const value = template?.replaceAll('@', STORES[store].variable) ?? (isDialect ? store : undefined);
    if (value && value !== `\${${name}}`) env[name] = value;
  }
  return env;
}
