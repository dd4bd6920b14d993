import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventProcess } from '../../dist/chaos/worker/event-process.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();

test('a relay that is paused many times raises no warning of a leak', async () => {
  const suiteFile = join(folder, 'idle.suite.mjs');
  writeFileSync(suiteFile, 'export default { eventPath: { relay() {} } };');
  const setup = { role: 'relay', suiteFile, context: {}, env: {}, hosts: [] };
  const relay = new EventProcess(setup, join(folder, 'relay.log'), {});
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => relay.stop());
  await relay.start();
  for (let round = 0; round < 12; round++) (await relay.pause())();
  expect(warn).not.toHaveBeenCalled();
});
