import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeFaultKind, describeInvariant } from '../../dist/chaos/reports/glossary.js';
import { htmlReport } from '../../dist/chaos/reports/html/page.js';
import { junit } from '../../dist/chaos/reports/junit.js';
import { readRun } from '../../dist/chaos/run/saved-run.js';
import { readJournal, RunFolder } from '../../dist/chaos/store/run-folder.js';
import { at, attempt, journal } from '../support/journals.ts';
import { released } from '../support/released.ts';
import { EXPERIMENT, HOSTILE, hostileJournal, hostileReport, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';
import { shopRun } from '../support/shop-run.ts';
import { cutOff, newPage } from './browser.ts';

const folder = scratchFolder();
const PHONE = { width: 340, height: 700 };
let written = 0;

function save(html, name = `page-${++written}`) {
  mkdirSync(join(folder, name));
  writeFileSync(join(folder, name, 'report.html'), html);
  return pathToFileURL(join(folder, name, 'report.html')).href;
}

/** The page, opened from a file. The test fails if its script throws, or its policy blocks anything. */
async function open(html, name) {
  const { page } = await newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  onTestFinished(() => expect(errors).toEqual([]));
  await page.goto(save(html, name));
  return page;
}

const shopPage = () => open(htmlReport(...shopRun()));
const listed = (page) => page.locator('#trials tbody th a').allInnerTexts();
const texts = async (locator) =>
  (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());

async function openTrial(page, id) {
  await page.getByRole('link', { name: id, exact: true }).click();
  await page.getByRole('heading', { level: 1, name: id }).waitFor();
  return page.locator('#opened');
}

async function releasedPage(name) {
  await execa('tar', ['-xzf', released('1762d3b', `runs/${name}.tar.gz`)], { cwd: folder });
  const run = readRun(join(folder, name));
  return [htmlReport(run.report, (each) => readJournal(run.folder, each)), run.report];
}

test('a passing trial opens from the table with its timeline, by keyboard, and Back returns to its row', async () => {
  const page = await shopPage();
  const link = page.getByRole('link', { name: 'shop/success/pay:fail.before' });
  await link.focus();
  const scrolled = await page.evaluate('scrollY');
  await page.keyboard.press('Enter');
  await expect.poll(() => texts(page.locator('h1:focus'))).toEqual(['passed shop/success/pay:fail.before']);
  expect(await texts(page.getByRole('region', { name: 'Timeline' }).locator('.fault, .failure'))).toEqual([
    '0 pay Fault: injected fail, before',
    '0 pay Fault: the attempt ended as failed',
    '0 pay ✗ attempt 1 failed',
  ]);
  await page.reload();
  await page.getByRole('list', { name: 'Lanes' }).waitFor();
  await page.goBack();
  await expect.poll(() => texts(page.locator(':focus'))).toEqual(['shop/success/pay:fail.before']);
  await expect.poll(() => page.evaluate('scrollY')).toBe(scrolled);
});

test('a finding tells its story, and its count of trials is a link to them', async () => {
  const page = await shopPage();
  const card = page.locator('#finding-1');
  expect(await card.locator('dd ol li').allInnerTexts()).toEqual([
    'ship was refused.',
    'pay stayed in effect.',
  ]);
  expect(await card.innerText()).toMatch(/Register the undo first\.[^]*src\/workflows\.ts:18/);
  await card.getByRole('link', { name: '2 trials' }).click();
  await expect
    .poll(() => listed(page))
    .toEqual(['shop/success/ship:refuse.before', 'shop/success/ship:cancel.before']);
  const opened = await openTrial(page, 'shop/success/ship:cancel.before');
  await opened.getByRole('link', { name: 'shop: refund never ran' }).click();
  await card.waitFor();
});

test('the lanes have each step, attempt, fault and compensation, and mark the step that broke the invariant', async () => {
  const page = await shopPage();
  const lanes = (root) =>
    root
      .locator('.lane')
      .evaluateAll((all) =>
        all.map((lane) => [
          lane.firstElementChild.innerText.replace(/\s+/g, ' ').trim(),
          lane.querySelector('svg')?.ariaLabel ?? lane.lastElementChild.innerText,
        ]),
      );
  expect(await lanes(page.locator('#finding-1'))).toEqual([
    ['reserve step', 'attempt 1 succeeded, effects: done'],
    ['release undoes reserve', 'attempt 1 succeeded, effects: undone'],
    ['pay step ✗ breaks “atomic”', 'attempt 1 succeeded, effects: done'],
    ['refund undoes pay', 'never ran'],
    ['ship step', 'attempt 1 failed with an error that is not retried; fault: refuse'],
    ['cancel-label undoes ship', 'never ran'],
  ]);
  const opened = await openTrial(page, 'shop/success/pay:fail.before');
  expect((await lanes(opened))[1]).toEqual([
    'pay step',
    'attempt 1 failed; attempt 2 succeeded, effects: done; fault: fail',
  ]);
  const lefts = await opened.locator('.bar').evaluateAll((bars) => bars.map((bar) => bar.getBBox().x));
  expect([lefts.length, lefts]).toEqual([4, [...new Set(lefts)].sort((a, b) => a - b)]);
});

test('invariants, fault kinds and outcomes are explained where they appear', async () => {
  const page = await shopPage();
  const card = await page.locator('#finding-1').innerText();
  for (const meaning of [describeInvariant('atomic'), describeFaultKind('refuse'), 'The saga gave up'])
    expect(card).toContain(meaning);
  for (const [section, name, meaning] of [
    ['#trials', 'atomic', describeInvariant('atomic')],
    ['#trials', 'cancel', describeFaultKind('cancel')],
    ['#trials', 'compensated', 'The saga gave up'],
    ['#trials', 'skipped', 'never came to the place'],
    ['#coverage', 'worker-kill', describeFaultKind('worker-kill')],
  ]) {
    await page.locator(section).getByRole('button', { name, exact: true }).first().press('Enter');
    expect(await page.locator(':popover-open').innerText()).toContain(meaning);
    await page.keyboard.press('Escape');
  }
});

test('coverage says "faulted" only where a fault fired, and tells "not tried" from "does not apply"', async () => {
  const page = await shopPage();
  expect(await texts(page.locator('.matrix tbody :is(th, .status)'))).toEqual(
    [
      ['reserve', 'not faulted'],
      ['pay', 'faulted'],
      ['ship', 'faulted'],
      ['release', 'not faulted'],
      ['refund', 'never ran'],
      ['cancel-label', 'never ran'],
      ['pay > POST /charges', 'not faulted'],
    ].flat(),
  );
  const row = (name) =>
    page.locator('.matrix tr', { has: page.getByRole('rowheader', { name, exact: true }) });
  const cell = (name, kind) => row(name).locator(`[data-kind="${kind}"]`);
  const cells = [
    ['pay', 'fail', '1', 'fired in 1 trial, 1 passed'],
    ['ship', 'refuse', '✗1', 'fired in 1 trial, 1 violated'],
    ['reserve', 'worker-kill', '0', 'tried, but it did not fire'],
    ['pay', 'refuse', '○', 'not tried'],
    ['pay', 'terminate', 'off', 'not tried, because it is not turned on for this suite'],
    // It is allowed only one attempt.
    ['ship', 'run-twice', '–', 'does not apply'],
  ];
  for (const [name, kind, ...shown] of cells)
    expect([await cell(name, kind).innerText(), await cell(name, kind).getAttribute('title')]).toEqual(shown);
  expect(await row('refund').innerText()).toContain('not tried');
  await cell('ship', 'refuse').getByRole('link').click();
  await expect.poll(() => listed(page)).toEqual(['shop/success/ship:refuse.before']);
});

test('the filter ignores case, matches what the table shows, and stays in step after Back', async () => {
  const page = await shopPage();
  const [find, verdict] = [page.getByLabel('Filter'), page.getByLabel('Verdict')];
  for (const [text, count] of [
    ['COMPENSATED', 2],
    ['Never Ran', 2],
    ['fail before PAY', 1],
    ['no fault', 1],
    ['nowhere', 0],
  ]) {
    await find.fill(text);
    expect([text, (await listed(page)).length]).toEqual([text, count]);
  }
  const state = async () => [
    await find.inputValue(),
    await verdict.inputValue(),
    (await listed(page)).length,
  ];
  await find.fill('Completed');
  await verdict.selectOption('passed');
  expect(await state()).toEqual(['Completed', 'passed', 2]);

  const awayAndBack = [
    () => openTrial(page, 'shop/success/clean'),
    () => page.getByRole('link', { name: '2 violated' }).click(),
    () => page.goto('about:blank'),
  ];
  for (const leave of awayAndBack) {
    await leave();
    await page.goBack();
    await expect.poll(state).toEqual(['Completed', 'passed', 2]);
  }
  await openTrial(page, 'shop/success/clean');
  await page.getByRole('link', { name: 'All trials' }).click();
  await expect.poll(state).toEqual(['Completed', 'passed', 2]);
  await verdict.selectOption('');
  await page.goBack();
  await expect.poll(state).toEqual(['Completed', 'passed', 2]);
});

test('"All trials" returns to the filter and the place that the reader left, after a reload too', async () => {
  const trials = Array.from({ length: 60 }, (_, index) => trial(`shop/${index}/x`));
  const page = await open(htmlReport(report({ trials }), hostileJournal));
  await page.getByLabel('Filter').fill('/x');
  await page.getByRole('button', { name: 'Next' }).click();
  const id = (await listed(page)).at(-1);
  await page.getByRole('link', { name: id }).scrollIntoViewIfNeeded();
  const state = async () => [
    await page.getByLabel('Filter').inputValue(),
    await page.innerText('output'),
    await page.evaluate('scrollY'),
  ];
  const before = await state();
  expect(before).toEqual(['/x', '26 to 50 of 60', expect.toSatisfy((y) => y > 500)]);
  for (const meanwhile of [() => {}, () => page.reload()]) {
    await openTrial(page, id);
    await meanwhile();
    await page.getByRole('link', { name: 'All trials' }).click();
    await expect.poll(state).toEqual(before);
  }
});

test("coverage has the terminal's lines on scope, and on a narrow screen only the faults that apply", async () => {
  const page = await shopPage();
  expect(await texts(page.locator('#coverage li'))).toEqual([
    'This was not a whole search: only 4 trials ran.',
    'Activities that no fault hit: reserve, release, refund, cancel-label.',
  ]);
  const shown = (state) => page.locator(`.matrix td.${state}:visible`).count();
  const [inapplicable, untried] = [await shown('none'), await shown('untried')];
  await page.setViewportSize({ width: 1100, height: 800 });
  expect([inapplicable > 0, await shown('none'), await shown('untried')]).toEqual([true, 0, untried]);
});

test("a timer's firing and a parent's closing have lanes", async () => {
  const closed = {
    type: 'run-closed',
    ms: 0,
    workflow: 'trip',
    how: 'ended',
    handlers: [],
    children: ['payment'],
  };
  const entries = [...attempt('pay'), { type: 'timer-fired', ms: 0 }, closed];
  const page = await open(htmlReport(report({ trials: [trial('shop/a')] }), () => journal({ entries })));
  const drawn = (await openTrial(page, 'shop/a')).locator('.lane.events svg');
  expect(await drawn.evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel))).toEqual([
    'a timer fired',
    'trip closed, which terminated its child payment',
  ]);
});

test('a folder that is typed from ~ is the same folder in a shell', async () => {
  const { page } = await newPage();
  await page.setContent(htmlReport(...shopRun()));
  for (const [typed, meant] of [
    ['~/Downloads/run', '/home/me/Downloads/run'],
    ["~/CI's run $HOME", "/home/me/CI's run $HOME"],
    ['~', '/home/me'],
    ['runs/~/a', 'runs/~/a'],
  ]) {
    await page.getByLabel('Run folder').first().fill(typed);
    const command = await page.locator('[data-command]').first().textContent();
    const script = command.replace('npx saga-chaos', "printf '%s\\n'");
    const { stdout } = await execa('sh', ['-c', script], { env: { HOME: '/home/me' } });
    expect(stdout.split('\n').at(-1)).toBe(meant);
  }
});

test("an experiment's plots mark and print when the fault began and ended, and when the system recovered", async () => {
  const experiment = { ...EXPERIMENT, measures: { completionRate: 0.5, recoveryMs: 300 } };
  const page = await open(htmlReport(report({ experiments: [experiment] }), hostileJournal));
  expect(await page.getByRole('list', { name: 'Times' }).innerText()).toMatch(
    /began at 0\.25 s\.\n.*ended at 0\.50 s\.\n.*recovered at 0\.80 s, 0\.30 s after/,
  );
  const plots = await page
    .locator('.plot')
    .evaluateAll((all) =>
      all.map((plot) => [
        ...[...plot.querySelectorAll('.milestone')].map((line) => line.getAttribute('x1')),
        ...[...plot.querySelectorAll('.label')].map((label) => label.textContent),
      ]),
    );
  expect(plots).toEqual(
    Array(2).fill([
      '25.00%',
      '50.00%',
      '80.00%',
      'fault began 0.25 s',
      'fault ended 0.50 s',
      'recovered 0.80 s',
    ]),
  );
});

test.each(['finding', 'order', 'experiment', 'killed'])(
  'the released run "%s" makes a page in which each trial opens, with nothing cut off on a phone',
  async (name) => {
    const [html, { trials }] = await releasedPage(name);
    const page = await open(html);
    expect(await cutOff(page)).toEqual([]);
    await page.setViewportSize(PHONE);
    expect(await cutOff(page)).toEqual([]);
    for (const { id } of trials) {
      const opened = await openTrial(page, id);
      expect([await opened.locator('.bar').count(), await cutOff(page)]).toEqual([
        expect.toSatisfy((bars) => bars > 2),
        [],
      ]);
      await page.goBack();
    }
  },
);

test('10,000 trials make a small page that draws only a few, and it says what it left out', async () => {
  const trials = Array.from({ length: 10_020 }, (_, index) =>
    trial(`shop/${index}/x`, index === 10_019 ? 'inconclusive' : 'passed'),
  );
  const long = journal({
    entries: Array.from({ length: 600 }, (_, index) => attempt('pay', { number: index + 1 })).flat(),
  });
  const html = htmlReport(report({ trials }), ({ verdict }) =>
    verdict === 'passed' ? hostileJournal() : long,
  );
  expect(html.length).toBeLessThan(2_000_000);
  const page = await open(html);
  expect(await page.locator('*').count()).toBeLessThan(1500);
  expect(await page.innerText('#trials')).toContain(
    'the timelines of the last 20 trials in the table are left out',
  );
  await page.getByRole('button', { name: 'Next' }).press('Enter');
  expect(await page.innerText('output')).toBe('26 to 50 of 10,020');

  for (const [id, shown] of [
    ['shop/9998/x', /attempt 1 started/],
    ['shop/10018/x', /Its timeline was left out/],
    [
      'shop/10019/x',
      /500 attempts in the middle are not drawn[^]*lines left out here[^]*attempt 600 succeeded/,
    ],
  ]) {
    await page.getByLabel('Filter').fill(id);
    expect(await (await openTrial(page, id)).innerText()).toMatch(shown);
    await page.goBack();
  }
});

test("others' text stays text, in the page and in a trial, and is one word in a command", async () => {
  const name = `it's 100% $(echo hit) "é" #1?`;
  const page = await open(
    htmlReport({ ...hostileReport(), experiments: [EXPERIMENT] }, hostileJournal),
    name,
  );
  for (const part of ['h3', '.lanes', '#experiments', '#trials tbody', '.matrix'])
    expect(await page.locator(part).first().innerText()).toContain('<img src=x');
  await page.locator('#trials tbody a').first().click();
  expect(await page.locator('#opened .timeline').innerText()).toContain('<img src=x');
  expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2]);

  const command = await page.locator('#opened [data-command]').first().textContent();
  const { stdout } = await execa('sh', ['-c', command.replace('npx saga-chaos', "printf '%s\\0'")]);
  expect(stdout.split('\0')).toEqual(['replay', HOSTILE, '--run', join(folder, name), '']);
  await page.setViewportSize(PHONE);
  expect(await cutOff(page)).toEqual([]);
});

test("a secret is masked in a trial's packed timeline too", async () => {
  const secret = 'sk_live_4f9a8b7c6d5e4f3a';
  vi.stubEnv('PAYMENTS_KEY', secret);
  onTestFinished(() => vi.unstubAllEnvs());
  const run = new RunFolder(join(folder, 'secret'));
  const saved = trial('shop/success/leaky');
  const entries = [
    ...attempt('pay'),
    { type: 'attempt-ended', ms: 1, at: at('pay'), result: 'failed', error: `bad ${secret}` },
  ];
  run.save(saved, run.keep(saved, { journal: journal({ entries }) }), folder);
  run.writeReport(report({ trials: [saved] }), htmlReport);
  const html = readFileSync(join(run.path, 'report.html'), 'utf8');
  const page = await open(html);
  const { chunks } = JSON.parse(await page.textContent('#data'));
  expect(html + gunzipSync(Buffer.from(chunks[0], 'base64'))).not.toContain(secret);
  expect(await (await openTrial(page, saved.id)).innerText()).toContain(`bad ${'*'.repeat(secret.length)}`);
});

test('junit.xml is well formed, whatever the text', async () => {
  junit({ ...hostileReport(), experiments: [EXPERIMENT] }, folder);
  const { page } = await newPage();
  const found = await page.evaluate(
    (text) => {
      const xml = new DOMParser().parseFromString(text, 'text/xml');
      return [...xml.querySelectorAll('parsererror, testcase > *')].map((each) =>
        `${each.tagName} ${each.getAttribute('message')}`.slice(0, 21),
      );
    },
    readFileSync(join(folder, 'junit.xml'), 'utf8'),
  );
  expect(found).toEqual([
    'failure </script><img',
    'error </script><img s',
    'failure completed 50%',
    'error </script><img s',
  ]);
});
