import { expect, test } from 'vitest';
import { assess } from '../../dist/chaos/run/experiment/assess.js';
import { LOAD_KINDS } from '../../dist/chaos/faults/load-kinds.js';
import { experimentSchema } from '../../dist/chaos/suite/experiment-schema.js';
import { BackgroundFaults } from '../../dist/chaos/run/experiment/background-faults.js';
import { at } from '../support/journals.ts';

const SAGAS = [...Array(1000).keys()];
const CHARGE = at('pay.charge', 1, { call: 'POST /charges', nth: 1 });

test('a seed decides which calls are hit, in whichever order they come', () => {
  const hits = (seed, sagas) => {
    const background = new BackgroundFaults([{ kind: 'latency', ms: 500, on: 'pay.*', share: 0.1 }], seed);
    expect(background.draw(0, at('payXcharge'), 0)).toBeUndefined();
    return new Set(sagas.filter((saga) => background.draw(saga, CHARGE, 0)));
  };
  expect(hits(1, SAGAS).size).toSatisfy((count) => count > 70 && count < 130);
  expect(hits(1, SAGAS.toReversed())).toEqual(hits(1, SAGAS));
  expect(hits(2, SAGAS)).not.toEqual(hits(1, SAGAS));
});

test("a fault's period counts from the first call that it matches", () => {
  const background = new BackgroundFaults(
    [{ kind: 'http-503', on: 'pay.charge', afterMs: 100, forMs: 50 }],
    1,
  );
  expect([1000, 1099, 1100, 1149, 1150].filter((ms) => background.draw(0, CHARGE, ms))).toEqual([1100, 1149]);
});

const OBSERVED = {
  sagas: [
    { startMs: 0, endMs: 400, outcome: 'completed', tokens: 1000, calls: 1 },
    { startMs: 50, endMs: 900, outcome: 'compensated', tokens: 3000, calls: 3 },
  ],
  periods: [{ fault: 'an outage', fromMs: 0, toMs: 300, fired: 3 }],
  healthMs: 20,
  cleanCalls: 1,
};
const MEASURES = {
  completionRate: 0.5,
  p95Ms: 850,
  recoveryMs: 600,
  tokensPerSaga: 2000,
  cost: 0.008,
  amplification: 2,
  healthMs: 20,
};
const assessed = (thresholds, observed) =>
  assess({ pricePerMillionTokens: 2, thresholds }, { ...OBSERVED, ...observed });

test.each(Object.keys(MEASURES))('a threshold on %s holds at the measure, and fails just past it', (name) => {
  expect(assessed(MEASURES)).toMatchObject({ verdict: 'passed', measures: MEASURES });
  expect(assessed({ [name]: MEASURES[name] * (name === 'completionRate' ? 1.01 : 0.99) }).verdict).toBe(
    'violated',
  );
});

test.each([
  [
    'a limit on recovery from a fault that outlasted the sagas',
    { recoveryMs: 1 },
    { periods: [{ toMs: 5000, fired: 1 }] },
  ],
  ['a fault that never fired', {}, { periods: [{ fault: 'an outage', fired: 0 }] }],
  ['a limit on tokens where none was seen', { cost: 1 }, { sagas: [{ ...OBSERVED.sagas[0], tokens: 0 }] }],
  ['a limit on amplification with no call to compare', { amplification: 1 }, { cleanCalls: 0 }],
])('%s is no pass', (_, thresholds, observed) => {
  expect(assessed(thresholds, observed).verdict).toBe('inconclusive');
});

test.each([
  [{ kind: 'http-530' }, {}, 'Did you mean'],
  [{ kind: 'worker-kill' }, {}, 'cannot be used'],
  [{ kind: 'latency' }, {}, 'needs ms'],
  [{ kind: 'drift', mode: 'sideways' }, {}, 'no such mode'],
  [{ kind: 'down', share: 10 }, {}, 'such as 0.1'],
  [{ kind: 'down' }, { cost: 1 }, 'pricePerMillionTokens'],
  [{ kind: 'down' }, { recoveryMs: 1 }, 'forMs'],
])('%j with %j is refused', (fault, thresholds, message) => {
  const { error } = experimentSchema(LOAD_KINDS).safeParse({
    sagas: 1,
    faults: [{ on: '*', ...fault }],
    thresholds,
  });
  expect(error.issues[0].message).toContain(message);
});
