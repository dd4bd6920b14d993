// Small worlds whose truth is known: a saga, and services that do or do not recognise a repeat.
import fc from 'fast-check';
import { against, change, grpc, http, logged, Saga, unlogged } from './observed.ts';

const service = fc.record({
  protocol: fc.constantFrom(
    'http',
    'put',
    'grpc',
    'rows',
    'amount',
    'own store',
    'server with a store',
    'memory',
  ),
  /** `fresh`: another one on each attempt. */
  key: fc.constantFrom('none', 'fresh', 'header', 'header', 'query', 'body'),
  /** `order`: it takes only one write for an order, whatever the key. */
  dedupes: fc.constantFrom('never', 'key', 'key', 'key', 'order'),
  reply: fc.constantFrom('ok', 'id', 'echo'),
});

const rarely = fc.constantFrom(false, false, false, false, false, true);

const step = fc.record({
  writes: fc.array(service, { minLength: 1, maxLength: 2 }),
  swallows: rarely,
  skipsOnRetry: rarely,
  undoesLate: rarely,
  undoIsRefused: rarely,
});

export const worlds = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 3 }),
  retriesInWorkflow: fc.boolean(),
});

const TRIES = 3;
let ids = 1000;

/** No fault, and then each fault on each step: once, and on every attempt. */
export function plansOf({ steps }) {
  return steps.flatMap(({ writes }, step) => [
    { step, fault: 'refuse', times: 1 },
    ...[1, TRIES].flatMap((times) => [
      { step, times, fault: 'fail.after' },
      ...writes.flatMap(({ protocol }, write) =>
        protocol === 'memory' ? [] : ['request', 'reply'].map((lose) => ({ step, times, write, lose })),
      ),
    ]),
  ]);
}

/** One write to a service, which keeps its effects in `held`. */
function send({ protocol, key: place, dedupes, reply }, name, held, truth, lose) {
  const key = place === 'none' ? undefined : place === 'fresh' ? `key-${ids++}` : `key-${name}`;
  const onWire = ['http', 'put', 'grpc', 'server with a store'].includes(protocol);
  const earlier = held.find(
    (each) => protocol === 'put' || dedupes === 'order' || (dedupes === 'key' && key && each.key === key),
  );
  if (lose !== 'request' && !earlier) {
    truth.ignoredKey ||= onWire && key !== undefined && held.some((each) => each.key === key);
    held.push({ key, id: `ch_${ids++}` });
  }
  const { id } = earlier ?? held.at(-1) ?? {};
  const changes = earlier
    ? []
    : [protocol === 'amount' ? change(`update ${name} 1`, { sum: -5 }) : change(`insert ${name} ${id}`)];
  if (protocol === 'memory') return [];
  if (protocol === 'rows' || protocol === 'amount') return logged(`select ${name}`, changes, { lose });
  if (protocol === 'own store') return unlogged(`insert ${name}`, !earlier, { lose });
  if (protocol === 'grpc')
    return grpc(`shop.Shop/${name}`, { key, id: reply === 'id' ? id : undefined, lose });
  const call = http(
    `${protocol === 'put' ? 'PUT' : 'POST'} /${name}${place === 'query' ? `?idempotency_key=${key}` : ''}`,
    {
      key: place === 'header' || place === 'fresh' ? key : undefined,
      body: { order: 'order-17', ...(place === 'body' && { idempotencyKey: key }) },
      reply: { ok: { ok: true }, id: { id }, echo: { id: 'order-17', status: 'done' } }[reply],
      service: name,
      lose,
    },
  );
  return protocol === 'server with a store' ? { ...call, changes } : call;
}

function undo({ writes, undoIsRefused }, index, held) {
  return writes.flatMap(({ protocol }, write) => {
    const [name, rows] = [`s${index}w${write}`, held[write]];
    const refused = undoIsRefused && protocol === 'http';
    const gone = refused ? [] : rows.splice(0);
    const changes = gone.map(({ id }) =>
      protocol === 'amount' ? change(`update ${name} 1`, { sum: 5 }) : change(`delete ${name} ${id}`),
    );
    if (protocol === 'memory') return [];
    if (protocol === 'rows' || protocol === 'amount') return logged(`select undo_${name}`, changes);
    if (protocol === 'own store') return unlogged(`delete ${name}`, gone.length > 0);
    if (protocol === 'grpc') return grpc(`shop.Shop/undo_${name}`, { key: name });
    const call = http(`POST /${name}/undo`, { key: name, status: refused ? 400 : 200, service: name });
    return protocol === 'server with a store' ? { ...call, changes } : call;
  });
}

function execute({ steps, retriesInWorkflow }, plan = {}) {
  const saga = new Saga();
  const held = steps.map(({ writes }) => writes.map(() => []));
  const truth = {};

  function attempt(index, tries) {
    const { writes, swallows, skipsOnRetry } = steps[index];
    const { fault, write: hit, lose } = plan.step === index && tries < plan.times ? plan : {};
    const calls = [];
    if (skipsOnRetry && held[index][0].length > 0) calls.push(http('GET /status'));
    else
      for (const [write, service] of fault === 'refuse' ? [] : writes.entries()) {
        calls.push(
          ...[
            send(service, `s${index}w${write}`, held[index][write], truth, write === hit ? lose : undefined),
          ].flat(),
        );
        truth.twice ||= held[index][write].length > 1;
        if (write === hit) break;
      }
    saga.run(`s${index}`, calls, { fault, swallows, again: retriesInWorkflow });
    return saga.entries.at(-1).result;
  }

  const failed = steps.findIndex((_, index) => {
    for (let tries = 0; tries < TRIES; tries++) {
      const result = attempt(index, tries);
      if (result !== 'failed') return result === 'refused';
    }
    return true;
  });
  for (let index = failed; index >= 0; index--)
    if (index < failed || !steps[index].undoesLate)
      saga.run(`u${index}`, undo(steps[index], index, held[index]));
  const isBroken = truth.twice || held.flat().some(({ length }) => length !== (failed < 0 ? 1 : 0));
  return { saga, outcome: failed < 0 ? 'completed' : 'compensated', isBroken, ignoredKey: truth.ignoredKey };
}

/** A trial's journal, which has no ledger, and what really happened. */
export function trialIn(world, plan, suite) {
  const { saga, outcome, ...truth } = execute(world, plan);
  const steps = Object.fromEntries(world.steps.map((_, index) => [`s${index}`, `u${index}`]));
  return {
    ...truth,
    journal: against([execute(world).saga, execute(world).saga], saga, outcome, { steps, ...suite }),
  };
}
