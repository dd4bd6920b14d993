import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { htmlReport } from '../../dist/chaos/reports/html/page.js';
import { runReporters } from '../../dist/chaos/reports/reporters.js';
import { compareWithSaved, conclude } from '../../dist/chaos/run/conclude.js';
import { explainFindings } from '../../dist/chaos/run/explain-findings.js';
import { mergeReports } from '../../dist/chaos/run/merge.js';
import { readRun } from '../../dist/chaos/run/saved-run.js';
import { examplesOfOpenQuestions } from '../../dist/chaos/search/questions.js';
import { readKnown } from '../../dist/chaos/store/known-file.js';
import { Secrets } from '../../dist/chaos/store/secrets.js';
import { commandIn } from '../support/cli.ts';
import { at, attempt, journal } from '../support/journals.ts';
import { coverage, finding, HOSTILE, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const doubt = (topic, about, more) => ({
  topic,
  about,
  activity: about,
  invariant: 'once',
  seen: `${about} was seen.`,
  ...more,
});
const unproven = (id, ...doubts) => trial(id, 'unproven', { doubts, namespace: 'default' });
const accepting = (topic, about, steps) => ({
  accepted: [],
  acceptedQuestions: [{ question: `shop/question/${topic}`, about, steps, reason: 'it is a log' }],
});
const SUITE = {
  steps: { book: null, pay: 'refund' },
  lists: { idempotent: ['POST /quotes'], harmless: ['log'] },
};

function concluded(trials, { known = { accepted: [] }, suite = SUITE, ...more } = {}) {
  const made = report({ suites: [coverage(suite)], trials, ...more });
  conclude(made, { known, cleanOnly: false });
  return made;
}

/** What a suite would hold once the line is pasted into it. */
const pasted = (line) => new Function(`return { ${line} }`)();

describe('questions', () => {
  test('are one for each topic, with the simplest trial that is not violated as the example', () => {
    const twice = { faults: [{ fired: true }, { fired: true }] };
    const { questions } = concluded([
      { ...unproven('long', doubt('repeat', 'notify')), ...twice },
      { ...unproven('broken', doubt('repeat', 'email')), verdict: 'violated' },
      unproven('a', doubt('repeat', 'notify'), doubt('declined', 'pay', { invariant: 'atomic' })),
      trial('fine'),
    ]);
    expect(questions).toMatchObject([
      {
        id: 'shop/question/repeat',
        text: 'is it safe for email and notify to run twice?',
        seen: ['email was seen.', 'notify was seen.'],
        trial: 'a',
        trials: ['a', 'long', 'broken'],
        activity: 'notify',
        replay: 'npx saga-chaos replay a',
      },
      { id: 'shop/question/declined', invariants: ['atomic'], trials: ['a'] },
    ]);
  });

  const EFFECTS = { effects: expect.any(Function) };
  test.each([
    ['repeat', [{ idempotent: ['POST /quotes', 'x'] }, EFFECTS]],
    ['undo', [{ steps: { book: 'x', pay: 'refund' } }, { steps: { book: null, pay: 'refund', x: null } }]],
    ['optional', [{ harmless: ['log', 'x'] }, { harmless: ['log'] }]],
    ['declined', [{ declines: ['x'] }, EFFECTS]],
    ['stays', [{ harmless: ['log', 'x'] }, EFFECTS]],
    ['extra', [{ harmless: ['log', 'x'] }]],
    ['unseen', [EFFECTS]],
  ])("on %s have lines that take the place of the suite's own, the harmless one first", (topic, lines) => {
    const [question] = concluded([unproven('a', doubt(topic, 'x', { step: 'book' }))]).questions;
    expect(question.answers.map(pasted)).toEqual(lines);
    for (const answer of question.answers) expect(question.ifSo + question.ifNot).toContain(answer);
  });

  test('keep any name a string, on one line, and unmasked', () => {
    const suite = { steps: { getToken: 'revoke', [HOSTILE]: null, hold: { anyOf: ['a', 'b'] } } };
    const doubts = ['x\\', 'y'].map((name) => doubt('undo', name, { step: HOSTILE }));
    const [{ answers, ifSo }] = new Secrets().masked(
      concluded([unproven('a', ...doubts)], { suite }),
    ).questions;
    expect(pasted(answers[0])).toEqual({ steps: { ...suite.steps, [HOSTILE]: ['x\\', 'y'] } });
    expect(answers[0]).toMatch(/^[ -~]+$/);
    expect(ifSo).toContain(answers[0]);
  });
});

const ASKING = [unproven('a', doubt('repeat', 'notify'))];
const UNDOING = [unproven('a', doubt('undo', 'cancel', { step: 'book' }))];

test.each([
  [0, 'nothing is asked', [trial('a')], {}],
  [3, 'a question is open', ASKING, {}],
  [1, 'there is a finding too', ASKING, { findings: [finding('a', { causedBy: [] })] }],
  [0, 'it is accepted', ASKING, { known: accepting('repeat', ['notify', 'email']) }],
  [3, 'it was accepted for another activity', ASKING, { known: accepting('repeat', ['email']) }],
  [3, 'another topic was accepted', ASKING, { known: accepting('extra', ['notify']) }],
  [0, 'the undo is accepted', UNDOING, { known: accepting('undo', ['cancel'], ['book']) }],
  [3, 'the undo was accepted for another step', UNDOING, { known: accepting('undo', ['cancel'], ['ship']) }],
  [3, 'an unproven trial gives no reason', [unproven('a')], {}],
])('the exit code is %i when %s', (code, _, trials, more) => {
  expect(concluded(trials, more).exitCode).toBe(code);
});

test('a replay that is unproven is fixed only if its doubts are accepted', () => {
  const now = unproven('shop/success/pay:fail.after', doubt('repeat', 'pay'));
  const resultWith = (known) =>
    compareWithSaved({ trials: [now] }, [{ ...now, verdict: 'violated' }], known)[0].result;
  expect([{ accepted: [] }, accepting('repeat', ['pay'])].map(resultWith)).toEqual(['undecided', 'fixed']);
});

test('--last-failed takes one trial for each name that is still asked about', () => {
  const many = Array.from({ length: 50 }, (_, index) => unproven(`a${index}`, doubt('repeat', 'notify')));
  const trials = [...many, unproven('b', doubt('repeat', 'email')), unproven('c', doubt('extra', 'log'))];
  const examples = examplesOfOpenQuestions(concluded(trials, { known: accepting('extra', ['log']) }));
  expect([...examples].map(({ doubts }) => doubts[0].about).sort()).toEqual(['email', 'notify']);
});

test("merged shards ask once for all their names, and pass only if each shard's part is accepted", () => {
  const merged = (known) =>
    mergeReports(
      ['notify', 'email'].map((name) => concluded([unproven(name, doubt('repeat', name))], { known })),
    );
  expect(merged(accepting('repeat', ['notify']))).toMatchObject({
    exitCode: 3,
    questions: [{ about: ['email', 'notify'], notAccepted: expect.stringContaining('also about email') }],
  });
  expect(merged(accepting('repeat', ['notify', 'email'])).exitCode).toBe(0);
});

test('a question has the line that scheduled its activity', () => {
  const made = concluded(ASKING);
  explainFindings(made, {
    journalOf: () => journal({ entries: attempt('notify', { stack: ['src/flow.ts:18'] }) }),
    workflowsOf: () => ({ inStack: (stack) => stack }),
  });
  expect(made.questions[0].source).toBe('src/flow.ts:18');
});

test('every reporter shows an open question, and none shows its trial as passed', () => {
  const made = concluded([...ASKING, trial('b')]);
  made.questions[0].source = 'src/flow.ts:18';
  vi.stubEnv('GITHUB_STEP_SUMMARY', join(folder, 'summary.md'));
  const text = runReporters(['github', 'junit'], { ...made, project: '.' }, folder);
  vi.unstubAllEnvs();

  expect(text).toMatch(
    /^::error file=src\/flow\.ts,line=18,title=shop%3A is it safe for notify to run twice\?::Seen/,
  );
  expect(text).toMatch(
    /\nINCONCLUSIVE .*: 1 passed, 1 unproven; 1 question\n\n\? shop: is it safe[^]*\n +idempotent: \['POST \/quotes', 'notify'\]\n[^]*Where +src\/flow\.ts:18[^]*answered the question, check with:\n +npx saga-chaos run shop\.suite\.ts\n$/,
  );
  expect(readFileSync(join(folder, 'summary.md'), 'utf8')).toContain('### shop: is it safe for notify');
  expect(readFileSync(join(folder, 'junit.xml'), 'utf8')).toMatch(
    /name="shop\/question\/repeat".*<error message="is it safe[^]*name="a".*<skipped message="unproven/,
  );
  expect(htmlReport(made, () => journal())).toMatch(
    /Inconclusive<\/span> 1 open question[^]*id="question-1"[^]*href="#trial\?id=a"/,
  );
});

test('a killed run has its questions, and accept records one so that the next run passes and says so', async () => {
  const killed = join(folder, 'killed');
  mkdirSync(killed);
  writeFileSync(join(killed, 'report.json'), JSON.stringify(report({ error: 'The run was killed' })));
  writeFileSync(
    join(killed, 'trials.jsonl'),
    `${JSON.stringify({ ...ASKING[0], plan: { input: 'success', faults: [{ kind: 'fail', at: at('notify') }] } })}\n`,
  );
  const [{ id, accept }] = readRun(killed).report.questions;
  expect(accept).toBe(`npx saga-chaos accept ${id} --reason 'why it is harmless' --run ${killed}`);

  const { stdout } = await commandIn(folder).cli(['accept', id, '--reason', 'it is a log', '--run', killed]);
  expect(stdout).toContain('for notify');
  const known = readKnown(join(folder, 'saga-chaos.known.json'));
  expect(runReporters([], concluded(ASKING, { known }), folder)).toMatch(
    /^\nPASSED .*1 unproven; 1 question, 1 accepted\n\n- shop: [^]*Accepted +it is a log/,
  );
});
