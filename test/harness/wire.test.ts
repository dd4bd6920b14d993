import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { certificate } from '../support/listen.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);
const certificates = { known: certificate(), own: certificate() };
const NODE_EXTRA_CA_CERTS = join(folder, 'ca.pem');
writeFileSync(NODE_EXTRA_CA_CERTS, certificates.known.cert);

const callOf = (name) =>
  name.startsWith('grpc') ? 'pay.Pay/GetPaid' : `${name === 'read' ? 'GET' : 'POST'} /charges`;
const on = (names, kind, more) =>
  names.map((name) => ({ kind, at: at(name, 1, { call: callOf(name), nth: 1 }), ...more }));

const runWire = (names, flags, env) =>
  run(['run', fixture('wire/wire.suite.ts'), ...flags], {
    env: { ...env, NAMES: names.join(), CERTIFICATES: JSON.stringify(certificates), NODE_EXTRA_CA_CERTS },
  });

/** Runs the activities in turn under each list of faults. Gives the clean trial's entries, and then each plan's. */
async function journalsOf(names, plans, env = {}) {
  const pinned = plans.map((faults) => ({ suite: 'wire', plan: { input: 'default', faults } }));
  const known = join(folder, 'known.json');
  writeFileSync(known, JSON.stringify({ formatVersion: 1, pinned }));
  const ran = await runWire(names, ['--pinned', '--known', known, '--repeat', '1'], env);
  expect(ran.report?.trials.length, ran.stdout + ran.stderr).toBeGreaterThan(plans.length);
  const journals = readdirSync(join(ran.folder, 'journals'))
    .map((name) => JSON.parse(readFileSync(join(ran.folder, 'journals', name), 'utf8')))
    .map((saved) => saved.journal ?? saved);
  return [[], ...plans].map((faults) => {
    const { entries, outcome } = journals.find(
      ({ plan }) =>
        plan.faults.length === faults.length &&
        plan.faults[0]?.kind === faults[0]?.kind &&
        plan.faults[0]?.side === faults[0]?.side,
    );
    expect(outcome, JSON.stringify(entries.filter(({ error }) => error))).toBe('completed');
    expect(entries.filter(({ type }) => type === 'fault-fired')).toHaveLength(faults.length);
    return entries;
  });
}

const of = (entries, type, activity) =>
  entries.filter((entry) => entry.type === type && entry.at.activity === activity);

/** What the journal says of each call, by activity. */
function facts(entries, names) {
  const fact = ({ at, watched }) => {
    const exchange = of(entries, 'exchange', at.activity).find((each) => each.at.attempt === at.attempt);
    const { applied, write, status } = exchange ?? {};
    const said = applied
      ? 'applied'
      : write?.unsure
        ? 'unsure'
        : write
          ? `refused ${write.status}`
          : status
            ? `got ${status}`
            : 'nothing';
    return watched ? said : `${said}, unwatched`;
  };
  return Object.fromEntries(names.map((name) => [name, of(entries, 'call', name).map(fact)]));
}

const each = (names, said) => Object.fromEntries(names.map((name) => [name, said]));

test("HTTPS and gRPC are read and answered with errors by default, with each caller's own TLS settings", async () => {
  const https = ['extraCa', 'undiciMutual', 'axiosMutual', 'unverified', 'negotiatesHttp2'];
  const grpc = ['grpc', 'grpcTls'];
  const writes = [...https, ...grpc];
  const names = [...writes, 'read', 'untrusted', 'pinned', 'grpcDeclined'];
  const [clean, lostReply, lostRequest, refused] = await journalsOf(names, [
    on(writes, 'reset-peer', { side: 'reply' }),
    on(writes, 'reset-peer', { side: 'request' }),
    on([...writes, 'read'], 'http-503'),
  ]);

  expect(facts(clean, names)).toEqual({
    ...each(writes, ['applied']),
    ...each(['untrusted', 'pinned'], ['nothing']),
    read: ['nothing, unwatched'],
    grpcDeclined: ['refused 400'],
  });
  expect(facts(lostReply, writes)).toEqual({
    ...each(https, ['applied', 'applied']),
    ...each(grpc, ['unsure, unwatched', 'applied']),
  });
  expect(facts(lostRequest, writes)).toEqual(each(writes, ['nothing', 'applied']));
  expect(facts(refused, [...writes, 'read'])).toEqual({
    ...each(writes, ['got 503', 'applied']),
    read: ['got 503', 'nothing, unwatched'],
  });

  const [first, second] = of(lostReply, 'exchange', 'extraCa').map(({ write }) => write);
  expect(new Set([first.id, second.id, undefined]).size).toBe(3);
  expect(second.content).toBe(of(clean, 'exchange', 'extraCa')[0].write.content);
  expect(of(lostReply, 'call', 'extraCa')[1].idempotency).toEqual({ hash: second.key, hasAttempt: true });
  const [lost, heard] = of(lostReply, 'exchange', 'grpcTls').map(({ write }) => write);
  expect(heard).toMatchObject({ key: lost.key, content: lost.content, values: { 1: expect.any(String) } });
  expect(lost.key).toBeDefined();
});

test('streams, large uploads and upgrades get through, and a write with no answer is unsure', async () => {
  const names = ['upload', 'events', 'duplex', 'upgrade', 'hangsUp', 'extraCa'];
  const [clean] = await journalsOf(names, [on(['extraCa'], 'http-500')]);
  expect(facts(clean, names)).toEqual({
    ...each(['upload', 'events', 'duplex', 'extraCa'], ['applied']),
    upgrade: ['nothing, unwatched'],
    hangsUp: ['unsure', 'applied'],
  });
});

test("a worker's command has its HTTPS and gRPC read, and answered with errors", async () => {
  const names = ['extraCa', 'grpc'];
  const plans = [on(names, 'reset-peer', { side: 'reply' }), on(names, 'http-429', { mode: 'seconds' })];
  const [, lostReply, refused] = await journalsOf(names, plans, { COMMAND: 'yes' });
  expect(facts(lostReply, names)).toEqual({
    extraCa: ['applied', 'applied'],
    grpc: ['unsure, unwatched', 'applied'],
  });
  expect(facts(refused, names)).toEqual(each(names, ['got 429', 'applied']));
});

test("with intercept, a local stand-in's own certificate is accepted, and a client's is still presented", async () => {
  const names = ['selfSigned', 'undiciMutual'];
  const [, timedOut] = await journalsOf(names, [on(names, 'http-504')], { INTERCEPT: 'yes' });
  expect(facts(timedOut, names)).toEqual(each(names, ['applied', 'applied']));
});

test('a slow close keeps the name for SNI, and has nothing to hit if its caller hangs up first', async () => {
  const flags = ['--grep', 'slow-close', '--depth', '1', '--exhaustive', '--engine', 'temporal'];
  const { exitCode, report } = await runWire(['nodeHttps', 'deleteWithBody'], flags);
  const ends = [...report.trials, ...report.skipped].map(({ id, verdict, outcome }) => [
    id.replace('wire/default/', ''),
    `${verdict}, ${outcome}`,
  ]);
  expect(Object.fromEntries(ends)).toEqual({
    clean: 'passed, completed',
    'nodeHttps:post-charges:slow-close.request': 'passed, completed',
    'nodeHttps:post-charges:slow-close.reply': 'passed, completed',
    'deleteWithBody:delete-charges:slow-close.request': 'passed, completed',
    'deleteWithBody:delete-charges:slow-close.reply': 'skipped, completed',
  });
  expect(exitCode).toBe(0);
});
