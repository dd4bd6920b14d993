import { sameOccurrence } from '../../core/plan.js';
import type { DeliveryContext } from '../contexts.js';
import type { Place, Variant } from '../fault-kind.js';

/** For a fault that lands as the consumer is given an event. */
export function onDelivery(...variants: Variant[]): (place: Place) => Variant[] {
  return ({ type }) => (type === 'deliver' ? variants : []);
}

/** For a fault that lands as one of at least `fewest` relays publishes an event. */
export function onPublish(fewest = 1): (place: Place) => Variant[] {
  return ({ type, relays = 0 }) => (type === 'publish' && relays >= fewest ? [{}] : []);
}

/** Resolves when the receiver has accepted the same event from a later try. */
export function acceptedAgain({ journal, at }: DeliveryContext): Promise<unknown> {
  return journal.next(
    (entry) =>
      entry.type === 'event-answered' &&
      entry.result === 'accepted' &&
      sameOccurrence(entry.at, at) &&
      entry.at.attempt > at.attempt,
  );
}
