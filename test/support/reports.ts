import { at, attempt, journal } from './journals.ts';

/** Would end an element, an attribute, a cell, a line or a quotation, colour a terminal, or be a command. */
export const HOSTILE = `</script><img src=x onerror="document.title='hit'">]]>&amp; | [a](b) \x1b[31m\u202e\n::error::hit ##[error] $(echo hit) 100%0A'`;

export const trial = (id, verdict = 'passed', more = {}) => ({
  ...{ id, suite: 'shop', verdict, outcome: 'completed', durationMs: 1, compensations: [], violations: [] },
  plan: { input: 'success', faults: [{ kind: 'fail', at: at('pay'), side: 'after' }] },
  faults: [{ kind: 'fail', fired: true }],
  ...more,
});

export const finding = (id, more = {}) => ({
  ...{
    id: 'shop/once/pay',
    suite: 'shop',
    invariant: 'once',
    alsoBreaks: [],
    title: 'pay had its effect twice',
  },
  ...{ expected: '1', observed: '2', trial: id, trials: [id], plan: ['fail after pay'], steps: [] },
  ...{ replay: `saga-chaos replay ${id}`, inspect: `saga-chaos ui ${id}`, ...more },
});

export const coverage = (more = {}) => ({
  ...{ name: 'shop', source: 'shop.suite.ts', steps: { pay: 'refund' }, reads: [], notes: [], levels: [] },
  ...{
    invariants: { checked: ['once'], notChecked: [] },
    unusedFaultKinds: [],
    compensationsNeverRun: [],
    ...more,
  },
});

export const report = (more = {}) => ({
  ...{ formatVersion: 1, exitCode: 0, versions: {}, startedAt: '2026-01-01', durationMs: 1, seed: 1 },
  ...{ suites: [coverage()], trials: [], skipped: [], findings: [], questions: [], experiments: [], ...more },
});

export const EXPERIMENT = {
  ...{ id: 'shop/outage', suite: 'shop', verdict: 'violated', durationMs: 1000 },
  measures: { completionRate: 0.5 },
  thresholds: [{ name: 'completionRate', limit: 0.9, held: false }],
  periods: [{ fault: HOSTILE, fromMs: 250, toMs: 500, fired: 1 }],
  sagas: ['completed', 'compensated'].map((outcome) => ({ startMs: 0, endMs: 800, outcome, tokens: 10 })),
};

/** With that text wherever a user, a service or a model has a say. */
export const hostileReport = () =>
  report({
    exitCode: 1,
    error: HOSTILE,
    suites: [
      coverage({ name: HOSTILE, notes: [HOSTILE], levels: [{ name: 'single faults', plans: 2, ran: 2 }] }),
    ],
    trials: [
      trial(HOSTILE, 'violated', { suite: HOSTILE, violations: [{ title: HOSTILE, message: HOSTILE }] }),
      trial('undecided', 'inconclusive', { reason: HOSTILE }),
    ],
    findings: [finding(HOSTILE, { suite: HOSTILE, title: HOSTILE, observed: HOSTILE })],
  });

export const hostileJournal = () =>
  journal({ entries: attempt(HOSTILE), effects: [{ step: 'pay', type: 'done', detail: HOSTILE }] });
