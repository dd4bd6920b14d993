// What a suite reads back from its services once a trial has ended.

/** A row of a service's own ledger. */
export interface Effect {
  /** The step that it belongs to, by the name of its activity. */
  step: string;
  /** `nothing-to-undo`: a compensation arrived, and found no effect. */
  type: 'done' | 'undone' | 'nothing-to-undo';
  /** Tells apart the effects of a step that rightly has several, such as one per item. */
  operation?: string;
  /** Shown in findings, such as an amount. */
  detail?: string;
}

/** A trial's events at one consumer, each by a name that stands for one logical event. */
export interface Events {
  /** Tells consumers apart, if there are several. */
  consumer?: string;
  /** Those that the producer's committed state calls for. */
  committed: string[];
  /** One entry each time the consumer applied one, in that order. */
  applied: string[];
  /** Dead letters, and the events that wait behind one. */
  deadLettered?: string[];
  /** How many are still on their way. The trial is judged when this is 0. */
  pending: number;
  /** For `ordered`: each key's events, in the order they were committed. */
  sequences?: string[][];
  /** Two JSON values that are equal once the consumer has caught up. */
  state?: { producer: unknown; consumer: unknown };
}
