import { expect, test } from 'vitest';
import { inputCodes } from '../../dist/chaos/init/inputs.js';
import { pairByName, pairSteps, undoesNothing } from '../../dist/chaos/init/pair-steps.js';
import { stepLines } from '../../dist/chaos/init/steps-text.js';

/** `{ a: 'x y' }`: when `a` fails, `x` and `y` run. `null`: the saga goes on. */
const observed = (responses, unseen = []) => ({
  failures: Object.entries(responses).map(([activity, text]) => ({
    activity,
    tolerated: text === null,
    response: text?.split(' ').filter(Boolean) ?? [],
  })),
  calls: new Map(),
  unseen,
});

test.each([
  ['notes its undos early', { a: 'undoA', b: 'y undoA' }, { a: 'undoA', b: 'y' }],
  ['notes them late', { a: '', b: 'x', c: 'y x' }, { a: 'x', b: 'y', c: null }],
  ['also sends an apology', { a: 'sendEmail', b: 'x sendEmail' }, { a: 'x', b: null }],
  ['undoes a step in two parts', { a: '', b: 'x y', c: 'z x y' }, { a: ['x', 'y'], b: 'z', c: null }],
  ['has one undo for all steps', { a: '', b: 'x', c: 'x x' }, { a: 'x', b: 'x', c: null }],
  ['goes on past a step that fails', { a: '', b: null, c: 'x' }, { a: 'x', b: null, c: null }],
  [
    'has a first step with no undo',
    { open: '', bookCar: 'cancelCar', bookRoom: 'cancelRoom cancelCar' },
    { open: null, bookCar: 'cancelCar', bookRoom: 'cancelRoom' },
  ],
  [
    'runs every undo whatever failed',
    { holdSeat: 'refund releaseSeat', pay: 'refund releaseSeat' },
    { holdSeat: 'releaseSeat', pay: 'refund' },
  ],
])('steps are paired in a saga that %s', (_, responses, steps) => {
  expect(pairSteps(observed(responses)).steps).toEqual(steps);
});

const textOf = (pairing) => stepLines(pairing).join('\n');
/** What the suite says once its comments are gone. */
const liveIn = (pairing) => (0, eval)(`({ ${textOf(pairing)}\n })`);

test('a saga that cannot be run is paired by name, and no name excuses anything', () => {
  const pairing = pairByName(['getQuote', 'reserveStock', 'pay', 'refund', 'releaseStock', 'sendEmail']);
  const steps = { getQuote: null, reserveStock: 'releaseStock', pay: 'refund', sendEmail: null };
  expect(liveIn(pairing)).toEqual({ steps, harmless: [] });
  expect(textOf(pairing)).toContain('GUESS: refund never ran');
  const uncommented = textOf(pairing).replace(/(next line\.\n *)\/\/ /g, '$1');
  expect((0, eval)(`({ ${uncommented}\n })`)).toEqual({
    steps,
    harmless: ['sendEmail'],
    reads: ['getQuote'],
  });
});

test('a saga that never completed gets no empty harmless, which would blame the steps that it did not reach', () => {
  const pairing = pairSteps(observed({ reserve: '', ship: 'release' }));
  const lines = [true, false].map((completes) => stepLines(pairing, completes).includes('harmless: [],'));
  expect(lines).toEqual([true, false]);
});

test('a swallowed payment is not harmless, and is left for the run to ask about', () => {
  const pairing = pairSteps(observed({ reserve: '', pay: null, ship: 'release' }));
  expect(liveIn(pairing)).toEqual({ steps: { reserve: 'release', pay: null, ship: null } });
  expect(textOf(pairing)).toContain("// harmless: ['pay'],");
});

test('only an activity whose calls were all seen to be reads is a read', () => {
  const calls = new Map([
    ['price', [{ name: 'GET /prices' }]],
    ['getLock', [{ name: 'GET /locks' }, { name: 'POST /locks', writes: true }]],
  ]);
  const pairing = pairSteps({ ...observed({ price: '', getLock: '', getMenu: '' }), calls });
  expect(liveIn(pairing)).toEqual({ steps: { getLock: null, getMenu: null }, reads: ['price'] });
});

test('a workflow with no compensations has its steps listed, and may leave them', () => {
  const pairing = pairSteps(observed({ extract: '', store: '' }));
  expect(liveIn(pairing)).toEqual({ steps: { extract: null, store: null } });
  expect(textOf(pairing).match(/QUESTION.*/g)).toEqual([
    expect.stringContaining('no step was seen to be undone'),
  ]);
});

test('what runs whichever step fails is not taken for an undo, if nothing else says that it is one', () => {
  const pairing = pairSteps(observed({ pay: 'markFailed', ship: 'markFailed' }));
  expect(liveIn(pairing)).toEqual({ steps: { pay: null, ship: null }, harmless: [] });
  expect(textOf(pairing)).toContain("If it undoes pay, put 'markFailed' here.");
});

test("an input gets the trial's identity in its own ids, then in its main id, and then in none", () => {
  const order = { customerId: 'cus_9', orderId: '6f1c2a34-1111-4222-8333-444455556666', productId: "it's-1" };
  const inputs = inputCodes([['order', order]], false).map(
    (code) => (0, eval)(`(trial) => ${code}`)('t0123456789ab')[0],
  );
  const orderId = expect.stringMatching(/^[\da-f]{8}-0000-4000-8000-0123456789ab$/);
  expect(inputs).toEqual([
    { ...order, orderId, customerId: 'cus_t0123456789ab' },
    { ...order, orderId },
    order,
  ]);
});

test('what sounds like a read is a step if it has an undo of its own', () => {
  const { steps, mayRead } = pairSteps(observed({ getMenu: '', getBowl: '', pour: 'putBowlAway' }));
  expect([steps, mayRead]).toEqual([{ getMenu: null, getBowl: 'putBowlAway', pour: null }, ['getMenu']]);
});

test('what ran after a failure and fits no step is put to the user', () => {
  expect(pairSteps(observed({ a: 'x y' })).unpaired).toEqual(['y']);
});

test('steps in parallel branches are paired by which of them had succeeded', () => {
  const { failures, ...rest } = observed({ a: 'y', b: 'x', c: 'x y' });
  const succeeded = [['b'], ['a'], ['a', 'b']];
  const seen = failures.map((failure, index) => ({ ...failure, succeeded: succeeded[index] }));
  expect(pairSteps({ ...rest, failures: seen }).steps).toEqual({ a: 'x', b: 'y', c: null });
});

test.each([
  ['postgres', null, true],
  ['blog.example', 'changeState', false],
])(
  'what follows a failure and writes only to %s undoes a post to a blog: %s',
  (service, undo, isRetryOnly) => {
    const calls = new Map([
      ['start', [{ name: 'select drafts', service: 'postgres', writes: false }]],
      ['send', [{ name: 'POST /articles', service: 'blog.example', writes: true }]],
      ['changeState', [{ name: 'update posts', service, writes: true }]],
    ]);
    const pairing = pairSteps({
      ...observed({ start: '', send: 'changeState', record: 'changeState', finish: '' }),
      calls,
    });
    expect([pairing.steps.send, undoesNothing(pairing)]).toEqual([undo, isRetryOnly]);
  },
);

test('an acronym is one word, so its letters pair it with nothing', () => {
  expect(pairByName(['disableUsers', 'removeDNS']).steps).toEqual({ disableUsers: null });
  expect(pairByName(['disableUsers', 'addDNSRecord', 'removeDNS']).steps.addDNSRecord).toBe('removeDNS');
});
