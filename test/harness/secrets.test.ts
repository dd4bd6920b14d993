// Nothing that a run leaves or prints holds a credential, however the run ends.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { SECRETS } from '../fixtures/webhooks.ts';
import { commandIn, descendantsOf, fixture, survivorsOf } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const cwd = scratchFolder();
const { run, start } = commandIn(cwd);
const SUITE = fixture('webhooks.ts');
const env = { CHAT_URL: `https://hooks.example.test/chat/${SECRETS.url}`, NOTIFY_TOKEN: SECRETS.variable };

/** Each file's name and text, with payloads and the page's timelines unpacked. */
function textsIn(folder) {
  const unpacked = (file) =>
    readFileSync(join(folder, file), 'latin1')
      .replace(/(?<="data": ")[^"]+/g, (data) => atob(data))
      .replace(/H4sI[\w+/=]+/g, (data) => String(gunzipSync(Buffer.from(data, 'base64'))));
  const files = readdirSync(folder, { recursive: true }).filter((file) =>
    statSync(join(folder, file)).isFile(),
  );
  return Object.fromEntries(files.map((file) => [file, `${file}\n${unpacked(file)}`]));
}

/** The parts of a run that have a text, in either case, since an id has it in lower case. */
const partsWith = (texts, text) =>
  [
    ...new Set(
      Object.keys(texts).flatMap((file) =>
        texts[file].toLowerCase().includes(text.toLowerCase()) ? file.split('/')[0] : [],
      ),
    ),
  ].sort();

const leaksIn = (texts, secrets = SECRETS) =>
  Object.entries(secrets).flatMap(([name, secret]) =>
    partsWith(texts, secret).map((part) => `${name} in ${part}`),
  );

const HIDDEN = 'POST /services/T000/B000/:secret-70cbe1';
const lostReply = (call) => ({ kind: 'reset-peer', at: { ...at('act'), call, nth: 1 }, side: 'reply' });

function pin(...faults) {
  const pinned = faults.map((fault) => ({ suite: 'webhooks', plan: { input: 'default', faults: [fault] } }));
  writeFileSync(join(cwd, 'known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  return 'known.json';
}

test("a secret in a URL's path is in nothing that a run leaves, and a plan on its call replays", async () => {
  const flags = [
    '--pinned',
    '--known',
    pin(lostReply(HIDDEN), { kind: 'refuse', at: at('finish'), side: 'before' }),
    '--repeat',
    '1',
  ];
  const { folder, report, stdout, stderr } = await run(['run', SUITE, ...flags, '--reporter', 'junit'], {
    env,
  });
  const texts = { ...textsIn(folder), stdout, stderr };
  expect(leaksIn(texts)).toEqual([]);
  expect(partsWith(texts, '/shipping-confirmations')).toEqual(
    expect.arrayContaining(['histories', 'journals', 'logs', 'temporal']),
  );
  expect(partsWith(texts, HIDDEN)).toEqual(
    expect.arrayContaining(['junit.xml', 'report.html', 'report.json', 'stdout']),
  );

  const { id } = report.trials.find(({ plan }) => plan.faults[0]?.at.call);
  const replayed = await run(['replay', id, '--run', folder], { env });
  expect(replayed.report.replayed).toEqual([{ trial: id, result: 'still there' }]);
});

test('a plan and a line of the suite that hold the secret still apply, and do not leak it', async () => {
  const call = `POST /services/T000/B000/${SECRETS.source}`;
  const { folder, report, stdout } = await run(['run', SUITE, '--pinned', '--known', pin(lostReply(call))], {
    env: { ...env, LINE: call },
  });
  expect(report.trials.at(-1)).toMatchObject({ verdict: 'passed', faults: [{ fired: true }] });
  // The compensation never ran, so nothing showed that its token is one.
  expect(leaksIn({ ...textsIn(folder), stdout }, { ...SECRETS, undo: SECRETS.source })).toEqual([]);
});

test('a run keeps no credential in its folder while it runs, nor once it has been killed', async () => {
  const secrets = { TOKEN: 'sk-live-51Hx9aQ2', PASSWORD: 'hunter2' };
  const running = start(['run', fixture('leaky.ts'), '--concurrency', '1'], { env: secrets });
  onTestFinished(() => running.child.kill('SIGKILL'));
  const folder = running.child.spawnargs.at(-1);
  await expect.poll(running.journals, { timeout: 300_000 }).toBeGreaterThan(1);
  const processes = await descendantsOf(running.child.pid);
  running.child.kill('SIGSTOP');
  const during = textsIn(folder);
  running.child.kill('SIGKILL');
  await expect.poll(() => survivorsOf(processes), { timeout: 60_000 }).toEqual([]);

  expect([leaksIn(during, secrets), leaksIn(textsIn(folder), secrets)]).toEqual([[], []]);
  expect(partsWith(textsIn(folder), 'amqp://shop:*******@')).toEqual([
    'histories',
    'journals',
    'logs',
    'temporal',
  ]);
  const raw = processes.flatMap(({ command }) => /\/\S*saga-chaos-raw-\w+/.exec(command) ?? []);
  expect([raw.length > 0, raw.filter(existsSync)]).toEqual([true, []]);
});
