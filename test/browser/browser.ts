import { mkdirSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import which from 'which';

/** A page that can reach only this machine. `requests` has every URL that it asked for. */
export async function newPage() {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => which.sync(name, { nothrow: true }))
    .find(Boolean);
  if (!executablePath)
    throw new Error('These tests need Chromium on PATH, such as from: apt-get install chromium');
  const browser = await chromium.launch({ executablePath, args: ['--disable-quic'] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  page.setDefaultTimeout(60_000);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.route(/^https?:\/\/(?!127\.0\.0\.1)/, (route) => route.abort());
  return { page, requests };
}

/** The README's pictures are copies of these. */
export function screenshot(page, name, options) {
  mkdirSync('.saga-chaos/screenshots', { recursive: true });
  return page.screenshot({ path: `.saga-chaos/screenshots/${name}.png`, ...options });
}

/** What would be cut off: elements that reach past the screen's edge, or have to be scrolled sideways. */
export function cutOff(page) {
  return page.evaluate(() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
    const { clientWidth } = document.documentElement;
    return [...document.querySelectorAll('body *')].flatMap((element) => {
      const { left, right } = element.getBoundingClientRect();
      const scrolls = element.matches('.scroll') && element.scrollWidth > element.clientWidth;
      return left < 0 || right > clientWidth || scrolls ? element.outerHTML.slice(0, 120) : [];
    });
  });
}
