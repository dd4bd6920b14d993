import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';
import { onPublish } from './event-kind.js';

const DOWN_MS = 500;

/** Toxiproxy closes every connection to the broker, or to an HTTP consumer, and refuses new ones for a while. */
export const brokerDown: FaultKind = {
  name: 'broker-down',
  description: 'The broker, or an HTTP consumer, closes its connections and refuses new ones for a while.',
  target: 'event',
  variants: onPublish(),
  exclusive: true,
  async inject(context) {
    const { links } = context;
    await Promise.all(links.map((link) => link.disable()));
    if (await within(5000, context.delivery.abandoned()))
      context.fired('the connection closed under the publish');
    await sleep(DOWN_MS);
    await Promise.all(links.map((link) => link.enable()));
    return undefined;
  },
};
