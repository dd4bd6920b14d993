// Writes out what the harness would have observed of a saga, with no servers. Replies go through the real readers.
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { verdictOf } from '../../dist/chaos/invariants/verdict.js';
import { baselineOf, widen } from '../../dist/chaos/operations/baseline.js';
import { httpCallName } from '../../dist/chaos/protocols/http/http.js';
import { identifyWrite } from '../../dist/chaos/protocols/http/write-identity.js';

const json = (value) => Buffer.from(JSON.stringify(value));

/** A gRPC message whose first field is this text. */
const message = (text = '') =>
  Buffer.from([0, 0, 0, 0, text.length + 2, 10, text.length, ...Buffer.from(text)]);

/** `lose` is the side that a fault loses: `request` or `reply`. */
export function http(
  line,
  { key, body = {}, status = 200, reply = { ok: true }, lose, service = 'shop', standIn } = {},
) {
  const [method, path] = line.split(' ');
  const headers = { 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) };
  const answer = { status, headers: { 'content-type': 'application/json' }, body: json(reply) };
  const write = identifyWrite({ method, path, headers, body: json(body) }, answer);
  return {
    name: httpCallName(method, path, 'trial'),
    protocol: 'http',
    writes: method !== 'GET',
    write,
    status,
    lose,
    service,
    standIn: standIn && { name: service, ...standIn },
  };
}

export function grpc(name, { key, id, lose } = {}) {
  const headers = { 'content-type': 'application/grpc', ...(key && { 'idempotency-key': key }) };
  const answer = {
    status: 200,
    headers: { ...headers, 'idempotency-key': undefined, 'grpc-status': '0' },
    body: message(id),
  };
  const write = identifyWrite({ method: 'POST', path: `/${name}`, headers, body: message() }, answer);
  return { name, protocol: 'http2', writes: true, write, status: 200, lose };
}

/** `change('update stock 7', { count: -1 })`. */
export function change(text, amounts) {
  const [kind, table, row] = text.split(' ');
  return { kind, table, row, amounts };
}

/** A statement on a store that the harness started. */
export const logged = (name, changes = [], more) => ({
  name,
  protocol: 'postgres',
  writes: true,
  logged: true,
  changes,
  ...more,
});

/** A statement on a store of the user's own. */
export const unlogged = (name, applied = true, more) => ({
  name,
  protocol: 'postgres',
  writes: true,
  applied,
  ...more,
});

export class Saga {
  entries = [];
  faults = [];
  ended = [];
  last = {};

  add(entry) {
    this.entries.push({ ms: 0, ...entry });
  }

  strike(at, fault, traits) {
    const known = this.faults.findIndex(
      (each) =>
        each.kind === fault.kind &&
        each.at.activity === at.activity &&
        each.at.call === at.call &&
        each.at.occurrence === at.occurrence,
    );
    if (known >= 0) this.faults[known].outage = true;
    const index = known >= 0 ? known : this.faults.push({ ...fault, at }) - 1;
    this.add({ type: 'fault-struck', at, fault: index, ...traits });
    this.add({ type: 'fault-fired', fault: index, symptom: '' });
  }

  call(
    attempt,
    nth,
    { name, protocol, writes, logged, service, write, status, lose, changes, applied, standIn },
  ) {
    const at = { ...attempt, call: name, nth };
    const isHidden = protocol === 'http2' && lose === 'reply';
    const watched = status !== undefined && (writes || Boolean(standIn)) && !isHidden;
    this.add({ type: 'call', at, protocol, writes, logged, service, watched, idempotency: null });
    if (lose) this.strike(at, { kind: 'reset-peer', side: lose }, { unknownOutcome: lose === 'reply' });
    if (watched && lose !== 'request')
      this.add({
        type: 'exchange',
        at,
        status,
        applied: write?.applied,
        write: write?.identity,
        fits: [],
        standIn,
      });
    if (isHidden)
      this.add({
        type: 'exchange',
        at,
        applied: false,
        write: { ...write.identity, values: undefined, status: undefined, unsure: true },
      });
    if (changes?.length && lose !== 'request') this.add({ type: 'changes', at, store: 'postgres', changes });
    const taken = applied ?? write?.applied ?? changes?.length > 0;
    this.add({ type: 'call-ended', at, ...(lose ? { error: 'read ECONNRESET' } : { applied: taken }) });
  }

  /**
   * One attempt. It fails if a call was lost, unless it `swallows` that. `fault` is `fail.after`, `fail.before` or
   * `refuse`. After a failure, the next attempt is a retry, unless the workflow schedules it `again`.
   */
  run(activity, calls = [], { fault, swallows, throws, again, args = '', returned, changedLocally } = {}) {
    const before = this.last[activity];
    const isRetry = before?.failed && !again;
    const at = isRetry
      ? { ...before.at, attempt: before.at.attempt + 1 }
      : { activity, occurrence: (before?.at.occurrence ?? 0) + 1, attempt: 1 };
    const follows = isRetry ? before.follows : [...new Set(this.ended)];
    this.add({ type: 'attempt-started', at, temporalAttempt: at.attempt, follows, args });
    const isBroken = throws || (!swallows && calls.some(({ lose }) => lose));
    if (fault === 'refuse') this.strike(at, { kind: 'refuse', side: 'before' }, { decisive: true });
    else if (fault === 'fail.before') this.strike(at, { kind: 'fail', side: 'before' });
    else {
      for (const [index, call] of calls.entries())
        this.call(at, calls.slice(0, index + 1).filter(({ name }) => name === call.name).length, call);
      this.add({
        type: 'attempt-ran',
        at,
        runs: 1,
        returned,
        changedLocally,
        result: isBroken ? 'failed' : 'ok',
      });
      if (fault) this.strike(at, { kind: 'fail', side: 'after' }, { unknownOutcome: true });
    }
    const result = fault === 'refuse' ? 'refused' : fault || isBroken ? 'failed' : 'ok';
    this.add({ type: 'attempt-ended', at, result });
    this.last[activity] = { at, follows, failed: result === 'failed' };
    this.ended.push(activity);
    return this;
  }

  journal(outcome = 'completed', suite = {}) {
    return {
      plan: { input: 'default', faults: this.faults },
      steps: {},
      entries: this.entries,
      outcome,
      left: [],
      ...suite,
    };
  }
}

export const run = (...attempt) => new Saga().run(...attempt);

/** The journal of `trial`, with the baseline that these clean trials give. */
export function against(cleans, trial, outcome = 'completed', { usually = 'completed', ...suite } = {}) {
  const baseline = [cleans]
    .flat()
    .map((clean) => baselineOf(clean.journal(usually, suite)))
    .reduce(widen);
  return { ...trial.journal(outcome, suite), baseline };
}

/** A trial's findings as `invariant/cause`, and its doubts as `topic? name`. */
export function told(
  journal,
  invariants = INVARIANTS.filter(({ optIn, name }) => !optIn && name !== 'recovers'),
) {
  const { verdict, violations, doubts = [] } = verdictOf(journal, invariants);
  if (verdict === 'skipped' || verdict === 'inconclusive') return [verdict];
  return [
    ...violations.flatMap(({ invariant, cause, followsFrom }) =>
      followsFrom ? [] : `${invariant}/${cause}`,
    ),
    ...doubts.map(({ topic, about }) => `${topic}? ${about}`),
  ];
}
