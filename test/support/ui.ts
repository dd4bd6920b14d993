import { Client, Connection } from '@temporalio/client';
import { expect, onTestFinished } from 'vitest';

/** Runs `saga-chaos ui` until `stop`, or the end of the test. */
export async function openUi(cli, ...args) {
  const child = cli(['ui', ...args]);
  const stop = () => (child.kill('SIGINT'), child);
  onTestFinished(stop);
  let printed = '';
  child.stdout.on('data', (chunk) => (printed += chunk));
  let said = '';
  child.stderr.on('data', (chunk) => (said += chunk));
  const ended = child.then(
    ({ stderr }) => printed.includes('--namespace') || Promise.reject(new Error(stderr)),
  );
  await Promise.race([ended, expect.poll(() => printed, { timeout: 300_000 }).toContain('--namespace')]);

  const [, address, namespace] = /--address (\S+) --namespace (\S+)/.exec(printed);
  const client = new Client({ connection: await Connection.connect({ address }), namespace });
  async function find(query) {
    const ids = [];
    for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
    return ids;
  }
  return { url: /^saga +(\S+)/m.exec(printed)[1], client, find, stop, printed, said: () => said };
}
