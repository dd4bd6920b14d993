import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { htmlReport } from '../../dist/chaos/reports/html/page.js';
import { junit } from '../../dist/chaos/reports/junit.js';
import { at } from '../support/journals.ts';
import { EXPERIMENT, hostileJournal, hostileReport, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';
import { newPage } from './browser.ts';

const folder = scratchFolder();

test('10,000 trials are drawn a page at a time, and can be narrowed by keyboard', async () => {
  const trials = Array.from({ length: 10_000 }, (_, index) => {
    const activity = `step${index % 50}x`;
    const plan = { faults: [{ kind: 'fail', at: at(activity) }] };
    return trial(`shop/${index}/${activity}:fail`, index === 9999 ? 'inconclusive' : 'passed', { plan });
  });
  const { page } = await newPage();
  await page.setContent(htmlReport(report({ trials }), hostileJournal));
  const shown = () => page.locator('output').innerText();
  expect([await shown(), await page.locator('*').count()]).toEqual([
    '1 to 100 of 10000',
    expect.toSatisfy((count) => count < 1500),
  ]);
  expect(await page.locator('.matrix .fault').allInnerTexts()).toEqual(['?1/200']);

  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  // Past the two links to sections and the matrix itself, to its first point.
  await press('Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  expect(await shown()).toBe('1 to 100 of 200');
  await page.getByLabel('Id contains').focus();
  await press('Tab', 'Tab', 'Tab', 'Enter');
  expect(await shown()).toBe('101 to 200 of 200');
  await press('Shift+Tab', 'Shift+Tab', 'ArrowDown');
  expect(await shown()).toBe('none');
});

test("others' text stays text in the page, whose plots shade the faults' periods", async () => {
  const { page } = await newPage();
  for (const experiments of [[], [EXPERIMENT]]) {
    await page.goto('about:blank');
    await page.setContent(htmlReport({ ...hostileReport(), experiments }, hostileJournal));
    expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2]);
    for (const part of ['h3', '.timeline', '#trials tbody'])
      expect(await page.locator(part).first().innerText()).toContain('<img src=x');
  }
  expect(
    await Promise.all(['.period', 'circle', '.cross'].map((mark) => page.locator(`svg ${mark}`).count())),
  ).toEqual([2, 2, 2]);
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
