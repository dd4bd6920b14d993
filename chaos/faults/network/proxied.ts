import { poll } from '../../core/wait.js';
import type { Link } from '../../network/link.js';
import type { Stream, Toxic } from '../../network/toxiproxy-api.js';
import { emptyTrace } from '../../network/trace.js';
import type { CallContext } from '../contexts.js';
import { nextAttempt } from '../fault-kind.js';

/**
 * Puts a toxic on a declared proxy for one attempt. The harness does not know that protocol's calls, so it
 * hits all of the worker's connections to it, and new ones until something has been lost.
 */
export async function injectAtProxy(context: CallContext, stream: Stream, toxic: Toxic): Promise<void> {
  const { links: worker, at } = context;
  const proxy = at.call!;
  const links: Link[] = [];
  const heals: Promise<() => Promise<void>>[] = [];
  const arm = async (link: Link, name?: string): Promise<void> => {
    if (name !== proxy) return;
    link.tap.trace = emptyTrace();
    links.push(link);
    heals.push(link.addToxic(stream, toxic));
    await heals.at(-1);
  };
  const before = await worker.traffic(proxy);
  const stopArming = await worker.eachLink(arm);

  let ended = false;
  const retried = nextAttempt(context);
  const ending = Promise.race([context.attemptEnds('attempt-ran'), retried]).then(() => (ended = true));

  async function lostBytes(): Promise<number> {
    const service = (flow: 'sent' | 'received'): number =>
      links.reduce((sum, { tap }) => sum + tap.trace[flow].bytes, 0);
    const replied = service('sent');
    const caller = await worker.traffic(proxy);
    if (stream === 'upstream') return service('received') === 0 ? caller.sent - before.sent : 0;
    return caller.received === before.received ? replied : 0;
  }

  context.later(async () => {
    let lost = 0;
    // Bytes still on their way look lost for a moment, so they have to stay lost.
    await poll(Infinity, async () => {
      const [last, wasLost] = [ended, lost > 0];
      lost = await lostBytes();
      return last || (wasLost && lost > 0);
    });
    stopArming();
    await ending;
    await Promise.all(heals.map(async (heal) => (await heal)()));
    if (lost > 0) context.fired(`${lost} bytes were lost`);
    else if ((await worker.traffic(proxy)).sent === before.sent) context.unreachable();
  });
}
