// What a saga left, where no ledger says.
import { describe, expect, test } from 'vitest';
import { accountOf } from '../../dist/chaos/operations/account.js';
import { against, change, http, logged, run, Saga, told } from '../support/observed.ts';
import { findingsOf } from '../support/findings.ts';

const post = (path, more) => http(`POST /${path}`, { key: path, ...more });
const does = (activity, more, options) => [activity, [post(activity, more)], options];
const refused = (activity) => [activity, [], { fault: 'refuse' }];

/** Each word is an activity that makes one write, or with `!` one that is refused. */
function saga(...parts) {
  const attempts = parts.flatMap((part) =>
    Array.isArray(part)
      ? [part]
      : part.split(' ').map((word) => (word.startsWith('!') ? refused(word.slice(1)) : does(word))),
  );
  return attempts.reduce((all, attempt) => all.run(...attempt), new Saga());
}

const steps = { hold: 'release', pay: 'refund', ship: null };
const USUAL = saga('hold pay ship');
const undone = (trial, suite, clean = USUAL) => against(clean, trial, 'compensated', { steps, ...suite });
const done = (trial, suite, clean = USUAL) => against(clean, trial, 'completed', { steps, ...suite });
const only = (journal) => findingsOf([journal])[0];

describe('a compensation', () => {
  test.each([
    ['whose write was accepted', does('refund'), []],
    ['whose reply was lost', does('refund', { lose: 'reply' }), []],
    ["under its step's key", does('refund', { key: 'pay' }), ['unseen? pay']],
    ['under that key, with an id of its own', does('refund', { key: 'pay', reply: { id: 're_12' } }), []],
    ['that wrote nothing', ['refund'], ['atomic/futile/pay']],
    ['that was answered 400', does('refund', { status: 400 }), ['atomic/futile/pay']],
    [
      'that swallowed a lost request',
      does('refund', { lose: 'request' }, { swallows: true }),
      ['atomic/futile/pay'],
    ],
    [
      'that made one of its two writes',
      ['refund', [post('log'), post('refund', { lose: 'request' })], { swallows: true }],
      ['atomic/futile/pay'],
    ],
    [
      'that had one of two refused',
      ['refund', [post('log'), post('refund', { status: 400 })]],
      ['unseen? pay'],
    ],
  ])('%s', (_, refund, expected) => {
    expect(told(undone(saga('hold pay !ship', refund, 'release')))).toEqual(expected);
  });

  test.each([
    ['was accepted', does('refund'), ['no-late-effect/pay']],
    ['was refused', does('refund', { status: 400 }), ['atomic/futile/pay']],
    ['sent nothing', ['refund'], ['atomic/futile/pay']],
  ])('that %s, before a late request', (_, refund, expected) => {
    const trial = saga('hold', ['pay', [], { fault: 'fail.before' }], refund, 'release');
    trial.call({ activity: 'pay', occurrence: 1, attempt: 1 }, 1, post('pay'));
    expect(told(undone(trial))).toEqual(expected);
  });

  test('that was refused is told as that', () => {
    const { story, why } = only(undone(saga('hold pay !ship', does('refund', { status: 400 }), 'release')));
    expect(story).toContain(
      'refund (the undo of pay) returned, although the service answered POST /refund with 400.',
    );
    expect(why).toContain('has undone nothing');
  });

  test.each([
    [['refund', 'notify'], 'refund notify', []],
    [['refund', 'notify'], 'refund', ['atomic/never-undone/pay']],
    [{ anyOf: ['refund', 'void'] }, 'void', []],
  ])('of %j, when %s ran', (pay, ran, expected) => {
    expect(told(undone(saga('hold pay !ship', ran, 'release'), { steps: { ...steps, pay } }))).toEqual(
      expected,
    );
  });

  test('is not due for a step that a later one used up', () => {
    const trial = saga('hold pay !ship refund');
    expect(told(undone(trial))).toEqual(['atomic/never-undone/hold']);
    expect(only(undone(trial)).fix).toContain("usesUp: { 'pay': 'hold' }");
    expect(told(undone(trial, { usesUp: { pay: 'hold' } }))).toEqual([]);
    expect(told(undone(saga('hold !pay'), { usesUp: { pay: 'hold' } }))).toEqual([
      'atomic/never-undone/hold',
    ]);
  });

  describe('in a loop', () => {
    const item = (activity, args) => [
      activity,
      [http(`POST /${activity}`, { key: activity + args, body: { args } })],
      { args },
    ];
    const held = ['a', 'b', 'c'].map((each) => item('hold', each));
    const judged = (...items) =>
      told(
        undone(
          saga(...held, '!pay', ...items.map((each) => item('release', each))),
          {},
          saga(...held, 'pay ship'),
        ),
      );

    test.each([
      [['c', 'b', 'a'], []],
      [['c', 'b'], ['atomic/futile/hold']],
      [['c'], ['atomic/futile/hold']],
      [['1', '2', '3'], []],
      [['1', '2'], ['atomic/futile/hold']],
      [['all'], []],
    ])('that runs for %j', (items, expected) => {
      expect(judged(...items)).toEqual(expected);
    });
  });

  describe('in a store', () => {
    const stock = (activity, ...moves) => [
      activity,
      [
        logged(
          'commit',
          moves.map(([row, count]) => change(`update stock ${row}`, { count })),
        ),
      ],
    ];
    const taken = stock('hold', ['a', -1], ['b', -2]);
    const judged = (...parts) => told(undone(saga(...parts), {}, saga(taken, 'pay ship')));

    test.each([
      ['puts all back', [taken, '!pay', stock('release', ['a', 1], ['b', 2])], []],
      ['puts a part back', [taken, '!pay', stock('release', ['a', 1])], ['atomic/futile/hold']],
      ['changes nothing', [taken, '!pay', stock('release')], ['atomic/futile/hold']],
      ['puts back what was never taken', ['!hold', stock('release', ['a', 1])], ['atomic/overdrawn/hold']],
    ])('that %s', (_, parts, expected) => {
      expect(judged(...parts)).toEqual(expected);
    });

    test('that a server answers with 200 has undone nothing if its store did not change', () => {
      const hold = ['hold', [{ ...post('hold'), changes: [change('insert holds 1')] }]];
      const release = (changes) => ['release', [{ ...post('release'), changes }]];
      const verdict = (changes) =>
        told(undone(saga(hold, '!pay', release(changes)), {}, saga(hold, 'pay ship')));
      expect([verdict([]), verdict([change('delete holds 1')])]).toEqual([['atomic/futile/hold'], []]);
    });
  });

  test('that the suite does not list is a question, which its line answers', () => {
    const trial = saga('hold pay !ship refund release');
    expect(told(undone(trial, { steps: { ...steps, pay: null } }))).toEqual(['undo? refund']);
    expect(told(undone(trial, { steps: {} }))).toEqual(['undo? refund', 'undo? release']);
    expect(told(undone(trial, { steps: { ...steps, pay: null, refund: null } }))).toContain(
      'atomic/no-compensation/pay',
    );
    expect(told(undone(trial))).toEqual([]);
  });
});

describe('a compensation whose write was accepted', () => {
  const row = (text, amounts) => logged('commit', [change(text, amounts)]);
  const judged = (step, undo, suite) =>
    told(undone(saga(['hold', step], '!pay', ['release', undo]), suite, saga(['hold', step], 'pay ship')));
  const hold = (id) =>
    http('POST /holds', { key: `key${id.length}`, body: { item: id.length }, reply: { id } });
  const token = http('POST /token', { service: 'auth' });
  const transfer = (sum) => [
    row('update accounts a', { balance: -sum }),
    row('update accounts b', { balance: sum }),
  ];

  test.each([
    ['but only by its own database', [post('holds')], [row('update orders 1')], ['stays? POST /holds']],
    ['but only for a token', [token, post('holds')], [token], ['stays? POST /holds']],
    ['and that fetched a token first', [token, post('holds')], [token, post('release')], []],
    [
      'but that left an amount',
      [row('insert holds 1'), row('update stock 1', { count: -1 })],
      [row('delete holds 1')],
      ['stays? update stock.count'],
    ],
    ['for both rows of a transfer', transfer(100), transfer(-100), []],
    [
      'for one id of two',
      [hold('h_101'), hold('h_1002')],
      [http('POST /holds/h_1002/release')],
      ['atomic/futile/hold'],
    ],
    [
      'for one id, in its body',
      [hold('h_101'), hold('h_1002')],
      [post('release', { body: { hold: 'h_101' } })],
      ['atomic/futile/hold'],
    ],
    [
      'for both ids',
      [hold('h_101'), hold('h_1002')],
      [post('release', { body: { holds: ['h_101', 'h_1002'] } })],
      [],
    ],
  ])('%s', (_, step, undo, expected) => {
    expect(judged(step, undo)).toEqual(expected);
  });

  test('and that moved a status is answered by its column', () => {
    const status = (by) => [row('update orders 1', { status: by })];
    const verdicts = [undefined, ['update orders.status']].map((harmless) =>
      judged(status(1), status(-2), { harmless }),
    );
    expect(verdicts).toEqual([['atomic/overdrawn/hold'], []]);
  });

  test.each([
    [
      'scheduled twice',
      [
        ['refund', [http('POST /refunds')]],
        ['refund', [http('POST /refunds')]],
      ],
    ],
    [
      'sent again by its own retry',
      [
        [
          'refund',
          [1, 2].map((at) => http('POST /refunds', { body: { at }, lose: at === 1 && 'reply' })),
          { swallows: true },
        ],
      ],
    ],
  ])('and %s is a repeat', (_, refunds) => {
    expect(told(undone(saga('hold pay !ship', ...refunds, 'release')))).toEqual(['once/refund']);
  });
});

describe('a saga that completes', () => {
  test('needs a later update of the row that a step inserted', () => {
    const [insert, update] = ['insert', 'update'].map((kind) =>
      logged(`${kind} payments`, [change(`${kind} payments 1`)]),
    );
    const clean = saga('hold', ['pay', [insert, post('pay'), update]], 'ship');
    const broken = ['pay', [insert, post('pay', { lose: 'reply' })]];
    const retrying = (...calls) =>
      told(done(saga('hold', broken, ['pay', [logged('insert payments'), ...calls]], 'ship'), {}, clean));
    expect([retrying(), retrying(post('pay'), update)]).toEqual([['atomic/missing/pay'], []]);
  });

  test('is asked if a retry made a later step send something else', () => {
    const ship = (body) => does('ship', { body });
    const trial = saga('hold', does('pay', {}, { fault: 'fail.after' }), 'pay', ship({}));
    expect(told(done(trial, {}, saga('hold pay', ship({ sum: 100 }))))).toEqual(['extra? POST /ship']);
  });

  test('may lack a harmless step that has a compensation, which is still due in a rollback', () => {
    expect(told(done(saga('!hold pay ship'), { harmless: ['hold'] }))).toEqual([]);
    expect(told(undone(saga('hold !pay'), { harmless: ['hold'] }))).toEqual(['atomic/never-undone/hold']);
  });

  test('has to undo what its clean trial does, such as a lock', () => {
    const clean = saga('hold pay ship release');
    const retried = ['hold', does('pay', {}, { fault: 'fail.after' }), 'pay ship'];
    expect(told(done(saga(...retried, 'release'), {}, clean))).toEqual([]);
    expect(only(done(saga(...retried, '!release'), {}, clean)).id).toBe('shop/atomic/kept-hold');
  });

  test('with no outcome in the suite may not ship unpaid', () => {
    expect(told(done(saga('!pay ship'), { unclaimed: true }, saga('pay ship')))).toEqual([
      'honest/completed',
    ]);
  });

  const three = (...calls) => ['pay', calls];
  const [a, b, c] = ['a', 'b', 'c'].map((path) => post(path));

  test('needs every write of a step, and is told by how many it has', () => {
    const trial = saga('hold', three(a, post('b', { lose: 'reply' })), three(http('GET /a')), 'ship');
    const journal = done(trial, {}, saga('hold', three(a, b, c), 'ship'));
    expect(only(journal)).toMatchObject({
      id: 'shop/atomic/missing-pay',
      title: 'pay did 2 of its 3 writes',
      why: expect.stringContaining('The retry of pay succeeded without doing the work'),
    });
    expect(only(journal).story.at(-1)).toBe(
      'Still in effect: hold. In part: pay, which has 2 of its 3 effects, and lacks POST /c.',
    );
    expect(told({ ...journal, harmless: ['POST /c'] })).toEqual([]);
  });

  test.each([[steps], [{}]])(
    'needs a write whose error its activity swallowed, under the steps %j',
    (listed) => {
      const trial = saga('hold pay', does('ship', { lose: 'request' }, { swallows: true }));
      expect(told(done(trial, { steps: listed }))).toEqual([
        expect.stringMatching(/^atomic\/missing\/ship|^honest\/completed/),
      ]);
    },
  );

  test.each([
    [undefined, ['optional? ship']],
    [['ship'], []],
    [[], ['atomic/missing/ship']],
  ])('without a step that it saw fail, under harmless: %j', (harmless, expected) => {
    expect(told(done(saga('hold pay !ship'), { harmless }))).toEqual(expected);
  });

  test('may take a fallback for a step that failed, or that hid its failure in a result', () => {
    const suite = { steps: { ...steps, invoice: 'credit' } };
    const lost = (lose) => does('pay', { lose }, { swallows: true });
    expect(told(done(saga('hold !pay invoice ship'), suite))).toEqual([]);
    expect(told(done(saga('hold', lost('request'), 'invoice ship'), suite))).toEqual([]);
    expect(told(done(saga('hold', lost('reply'), 'invoice ship'), suite))).toEqual(['atomic/fallback/pay']);
  });

  describe('after a read that hid its error', () => {
    const list = (lose) => ['list', [http('GET /documents', { lose })], { swallows: true }];
    const removing = (...names) => ['prune', names.map((name) => http(`DELETE /index/doc-${name}`))];
    const keeping = (...keep) => ['prune', [post('prune', { body: { keep } })]];
    const judged = (usual, now) =>
      against(
        [usual, usual].map((each) => saga(list(), each)),
        saga(list('request'), now),
      );

    test('may not do more than usual', () => {
      const journal = judged(removing(1), removing(1, 2, 3));
      expect(told(journal)).toEqual(['atomic/extra/prune']);
      expect(only(journal).why).toContain('list returned normally although GET /documents had failed');
    });

    test('is asked about if it sends something else', () => {
      expect(told(judged(keeping(1, 2), keeping(1)))).toEqual(['extra? POST /prune']);
      expect(told(judged(keeping(1, 2), keeping(1, 2)))).toEqual([]);
    });
  });

  test("is asked about a write that only an activity's recovery makes", () => {
    const trial = saga(
      'hold',
      does('pay', { lose: 'request' }),
      ['pay', [post('pay'), post('alerts')]],
      'ship',
    );
    expect([undefined, ['POST /alerts']].map((harmless) => told(done(trial, { harmless })))).toEqual([
      ['extra? POST /alerts'],
      [],
    ]);
  });

  test.each([
    [['k', 'k'], ['unseen? hold']],
    [['k', 'l'], []],
  ])('with items under the keys %j', (keys, expected) => {
    const items = keys.map((key, item) => [
      'hold',
      [post('hold', { key, body: { item } })],
      { args: `${item}` },
    ]);
    expect(told(saga(...items).journal('completed', { steps }))).toEqual(expected);
  });

  test('is asked about a step whose write is refused with no fault', () => {
    expect(told(saga('hold', does('pay', { status: 400 }), 'ship').journal('completed', { steps }))).toEqual([
      'unseen? pay',
    ]);
  });
});

describe('a saga that turns back', () => {
  test('is asked whether a step that it does not list may stay', () => {
    const suite = { steps: { hold: 'release' } };
    expect(told(undone(saga('hold pay !ship release'), suite))).toEqual(['stays? pay']);
    expect(told(undone(saga('hold pay !ship release'), { ...suite, harmless: ['pay'] }))).toEqual([]);
  });

  test('is asked the same of a step that came first', () => {
    const suite = { steps: { pay: null, hold: 'release' } };
    expect(told(undone(saga('pay hold !ship release'), suite, saga('pay hold ship')))).toEqual([
      'stays? pay',
    ]);
  });

  test('is asked the same of a step that only ran', () => {
    const trial = saga('hold', ['pay'], '!ship release');
    expect(told(undone(trial, { steps: { ...steps, pay: null } }, saga('hold', ['pay'], 'ship')))).toEqual([
      'stays? pay',
    ]);
  });

  test('at a step with no fault on it is asked whether that step said no', () => {
    const declined = saga('hold pay release');
    const judged = (suite) => told(declined.journal('compensated', { steps, ...suite }));
    expect([judged(), judged({ declines: ['pay'] })]).toEqual([['declined? pay'], []]);
    expect(told(undone(saga('hold pay !ship release'), { declines: ['pay'] }))).toEqual([
      'atomic/never-undone/pay',
    ]);
  });

  test('is told only that a step ran, if that is all that was seen', () => {
    const finding = only(undone(run('hold', [], { fault: 'fail.after' }), {}, run('hold').run('pay')));
    expect(finding.title).toBe('hold ran to its end but did not report it, and was never undone');
    expect(finding.story.at(-1)).toBe('Ran, and not undone: hold. Not done: pay.');
  });

  test('and keeps a step has the same finding when another step is in doubt', () => {
    const trial = saga('hold', does('pay', {}, { fault: 'fail.after' }), does('release', { key: 'hold' }));
    expect(told(undone(trial, { steps: { hold: 'release', pay: 'refund' } }, saga('hold pay')))).toEqual([
      'atomic/unfinished-step',
      'unseen? hold',
    ]);
  });

  test('is asked about a write that got no clear answer', () => {
    const trial = saga(
      'hold',
      ['pay', [], { fault: 'fail.before' }],
      does('pay', { status: 500 }, { throws: true }),
      'release',
    );
    expect(told(undone(trial))).toEqual(['unseen? pay']);
  });

  describe('after a step that nothing undoes', () => {
    const paid = { steps: { ...steps, pay: null } };
    const past = { ...paid, pointOfNoReturn: 'pay' };
    const outage = ['ship', [], { fault: 'fail.before' }];

    test('is not advised to undo what has been paid for', () => {
      const { fix, missingUndos } = only(undone(saga('hold pay !ship'), paid));
      expect([fix, missingUndos]).toEqual([expect.stringContaining("pointOfNoReturn: 'pay'"), undefined]);
    });

    test.each([
      ['stops at a refusal', ['hold pay !ship'], []],
      ['gives up in an outage', ['hold pay', outage, outage], ['atomic/gave-up']],
      ['undoes an earlier step', ['hold pay !ship release'], ['atomic/turned-back']],
      ['has yet to come to that step', ['hold !pay'], ['atomic/never-undone/hold']],
    ])('and %s', (_, parts, expected) => {
      expect(told(undone(saga(...parts), past))).toEqual(expected);
    });
  });
});

test.each([
  ['every step succeeded', 'hold pay ship', {}, 'completed'],
  ['a step was undone and taken again', 'hold release hold pay ship', {}, 'completed'],
  ['a harmless step failed', 'hold pay !ship', { harmless: ['ship'] }, 'completed'],
  ['the first step failed', '!hold', {}, 'compensated'],
  ['a step with a compensation failed', 'hold !pay ship', {}, 'compensated'],
  ['one with none failed, and the saga went on', 'hold !pay ship', { steps: {} }, 'completed'],
  ['it stopped halfway', 'hold pay', {}, 'compensated'],
  ['a step was undone', 'hold pay ship refund', {}, 'compensated'],
])('with no outcome in the suite, when %s', (_, text, suite, outcome) => {
  const journal = done(saga(text), { unclaimed: true, ...suite });
  expect([journal.outcome, accountOf(journal).outcome]).toEqual(['completed', outcome]);
});

test('judging leaves a journal as it was', () => {
  const journal = undone(saga('hold pay !ship refund'), { unclaimed: true });
  const before = structuredClone(journal);
  only(journal);
  expect(journal).toEqual(before);
});

test('a workflow that undoes nothing is asked what may stay, if it deals with the failure', () => {
  const suite = { steps: { pay: null, ship: null, report: null } };
  const given = (text, more) =>
    told(against(saga('pay ship report'), saga(text), 'failed', { ...suite, ...more }));
  expect(given('pay !ship report')).toEqual(['stays? pay']);
  expect(given('pay !ship report', { harmless: ['pay'] })).toEqual([]);
  expect(given('pay !ship')).toEqual([]);

  const inChild = against(saga('report pay ship'), saga('report pay !ship report'), 'failed', suite);
  inChild.entries.findLast(({ follows }) => follows).follows = ['report', 'pay'];
  expect(told(inChild)).toEqual(['stays? pay']);
});

test('a step that the saga sets again as it turns back may have undone itself', () => {
  const suite = { steps: { hold: 'release', mark: null, ship: null }, harmless: [] };
  const mark = (args, row = 1) => ['mark', [logged('commit', [change(`update orders ${row}`)])], { args }];
  const judged = (...last) =>
    told(
      undone(
        saga('hold', mark('ready'), '!ship release', ...last),
        suite,
        saga('hold', mark('ready'), 'ship'),
      ),
    );
  expect(judged(mark('failed'))).toEqual(['stays? mark']);
  for (const last of [[], [mark('ready')], [mark('failed', 2)]])
    expect(judged(...last)).toEqual(['atomic/no-compensation/mark']);
});

test('a status that is set twice with no fault may be set again by a retry, which moves only its time stamp', () => {
  const mark = (args, fault) => [
    'mark',
    [logged('update orders', [change('update orders 1')])],
    { args, fault },
  ];
  const trial = saga(mark('paid', 'fail.after'), mark('paid'), 'ship', mark('shipped'));
  const suite = { steps: { mark: null, ship: null } };
  expect(told(done(trial, suite, saga(mark('paid'), 'ship', mark('shipped'))))).toEqual([]);
});
