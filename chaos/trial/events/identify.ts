import { createHash } from 'node:crypto';
import { parseJson } from '../../core/parse-json.js';
import { TRIAL_IDS } from '../../core/plan.js';
import type { Delivery } from '../../protocols/delivery.js';

/** Marks the copy by which the library's Kafka publisher checks its topic. Only a producer's first trial would have it. */
const PROBE = '"saga-chaos-probe":';

/** Every word of a message that could be a trial's identity. */
export function trialsNamed({ body, envelope }: Delivery): string[] {
  if (envelope.includes(PROBE)) return [];
  return `${body.toString()} ${envelope}`.match(TRIAL_IDS) ?? [];
}

/** An event's name is the same in every trial. Two deliveries that share one of their `ids` are of one event. */
export function identify(
  { body, label, transportId }: Delivery,
  trial: string,
): { name: string; ids: string[] } {
  const { type, id } = Object(parseJson(body)) as Record<string, unknown>;
  const name = (typeof type === 'string' ? type : label).replaceAll(trial, ':id') || 'event';
  // A sender may renew either of the last two with each try.
  const ids =
    typeof id === 'string' || typeof id === 'number'
      ? [id]
      : [transportId ?? [], createHash('sha256').update(body).digest('hex')].flat();
  return { name, ids: ids.map((each) => `${name} ${each}`) };
}
