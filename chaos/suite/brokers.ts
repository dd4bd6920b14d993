import type { Suite } from './suite.js';

/** The suite's keys that start a broker. */
const BROKER_NAMES = ['rabbitmq', 'kafka', 'kinesis'] as const;
export type BrokerName = (typeof BROKER_NAMES)[number];

/** A valid suite has one at most. */
export function brokersOf(suite: Partial<Record<BrokerName & keyof Suite, unknown>>): BrokerName[] {
  return BROKER_NAMES.filter((name) => suite[name]);
}
