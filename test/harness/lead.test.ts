import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPLY_FAULTS } from '../../dist/chaos/faults/reply/reply-faults.js';
import { commandIn } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);

const model = (agent, occurrence = 1) =>
  at(`${agent}.model`, 1, { call: 'POST /v1/chat/completions', nth: 1, occurrence });
const LOOKUP = at('enrich.lookup', 1, { call: 'POST /mcp', nth: 3 });
const SEND = at('notify.send', 1, { call: 'POST /leads', nth: 1 });
const FAULTS = [
  { kind: 'drift', at: LOOKUP, mode: 'word', outage: true },
  { kind: 'endless-rejection', at: model('validate') },
  { kind: 'http-429', at: SEND, mode: 'date', outage: true },
  { kind: 'http-500', at: model('extract'), outage: true },
  { kind: 'http-503', at: LOOKUP },
  { kind: 'http-504', at: SEND },
  { kind: 'stalled-body', at: SEND },
  { kind: 'malformed-json', at: model('score') },
  { kind: 'truncated-json', at: SEND },
  { kind: 'drift-value', at: model('extract') },
  { kind: 'slow-stream', at: model('score') },
  { kind: 'cut-stream', at: model('notify') },
  { kind: 'invented-tool', at: model('enrich') },
  { kind: 'cut-arguments', at: model('notify') },
  { kind: 'repeated-tool-call', at: model('notify', 2) },
  { kind: 'dead-session', at: LOOKUP },
];

test("the lead's agents survive each of the interceptor's faults", async () => {
  expect(FAULTS.map(({ kind }) => kind).sort()).toEqual(REPLY_FAULTS.map(({ name }) => name).sort());
  const pinned = FAULTS.map((fault) => ({ suite: 'lead', plan: { input: 'success', faults: [fault] } }));
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { exitCode, report, folder: saved } = await run(['run', 'lead', '--pinned', '--concurrency', '4']);
  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect([exitCode, report.trials.length]).toEqual([0, FAULTS.length + 1]);

  const journal = (kind) =>
    JSON.parse(
      readFileSync(join(saved, report.trials.find(({ faults }) => faults[0]?.kind === kind).journal)),
    );
  expect(JSON.parse(journal(undefined).effects[0].detail)).toMatchObject({ score: 0.9, basis: 'model' });
  expect(JSON.parse(journal('drift').effects[0].detail)).toMatchObject({ score: 0.5, basis: 'heuristic' });
  // The hops run out although each message crosses the outbox and the inbox.
  expect(journal('endless-rejection')).toMatchObject({ effects: [], events: [{ applied: { length: 8 } }] });
});
