import { entriesOf } from '../../core/journal.js';
import type { Plan, Point } from '../../core/plan.js';
import type { Recorder } from '../../core/recorder.js';
import type { DeliveryContext, Injection } from '../../faults/contexts.js';
import { faultAt, outageLength } from '../../faults/fault-at.js';
import { kindOf } from '../../faults/kinds.js';
import type { Answer, Delivery } from '../../protocols/delivery.js';
import type { EventPathOptions } from '../../suite/event-path-options.js';
import type { EventProcess } from '../../worker/event-process.js';
import type { Broker } from './brokers.js';
import { driftsOf } from './drift.js';
import { identify } from './identify.js';

/** What a trial needs of the event path. */
export interface EventParts extends Pick<DeliveryContext, 'links'> {
  consumer: EventProcess;
  broker?: Broker;
  relays: Pick<EventProcess, 'starting'>[];
  /** The names of the events that the consumer has ever been given. */
  subscribed: Set<string>;
}

export interface EventsOptions {
  id: string;
  plan: Plan;
  recorder: Recorder;
  path: EventParts;
  invalidData: EventPathOptions<unknown>['invalidData'];
  /** Notes that a fault has met its point. */
  injection(fault: number, at: Point): Injection;
  fail: (error: unknown) => void;
}

interface Seen {
  name: string;
  occurrence: number;
  publish: number;
  deliver: number;
  /** Copies that the broker has taken, and the consumer has not. */
  queued: number;
  /** Publishes and deliveries that found the path whole. */
  fairTries: Record<'publish' | 'deliver', number>;
}

/** A process's end is heard a little after the connections that it took with it. */
const SUSPECT_MS = 1000;

/** A trial's events under way: numbers their deliveries, and lands the plan's faults on them. */
export class LiveEvents {
  private readonly seen = new Map<string, Seen>();
  private readonly healed = new Set<number>();
  private open = 0;
  private openFaults = 0;
  private lastFaultMs = -Infinity;

  constructor(private readonly options: EventsOptions) {}

  /** Whether a fault is at work, or the receiver has yet to answer. */
  get working(): boolean {
    return this.open > 0;
  }

  /** Whether anything of the trial's is still on its way. */
  get busy(): boolean {
    return this.working || this.queued.some(({ name }) => this.options.path.subscribed.has(name));
  }

  /** What the broker holds, or has dropped because the consumer does not subscribe to it. */
  get queued(): { name: string }[] {
    return [...this.seen.values()].filter(({ queued }) => queued > 0);
  }

  /** Whether a relay or the consumer has yet to come back. */
  get restarting(): boolean {
    const { consumer, relays } = this.options.path;
    return [consumer, ...relays].some(({ starting }) => starting);
  }

  /** How often one event has been tried, less the tries that an earlier fault left no chance. */
  get mostTries(): number {
    return Math.max(0, ...[...this.seen.values()].flatMap(({ fairTries }) => Object.values(fairTries)));
  }

  get mayHaveCrashedIt(): boolean {
    return this.openFaults > 0 || this.options.recorder.ms - this.lastFaultMs < SUSPECT_MS;
  }

  /** Ends the faults that have landed and would otherwise go on. */
  heal(): void {
    for (const { fault } of entriesOf(this.options.recorder, 'fault-struck')) this.healed.add(fault);
  }

  blame(error: string, restart: Promise<void>): void {
    this.options.recorder.add({ type: 'worker-crashed', error, who: 'a process on the event path' });
    this.heal();
    void this.track(restart);
  }

  async pass(
    where: 'publish' | 'deliver',
    delivery: Delivery,
    relay?: EventProcess,
  ): Promise<Answer | undefined> {
    const { id: trial, recorder, plan, path, invalidData } = this.options;
    const log = path.broker?.log;
    const { name, ids } = identify(delivery, trial);
    const occurrence = [...new Set(this.seen.values())].filter((other) => other.name === name).length + 1;
    const seen = ids.map((id) => this.seen.get(id)).find(Boolean) ?? {
      name,
      occurrence,
      publish: 0,
      deliver: 0,
      queued: 0,
      fairTries: { publish: 0, deliver: 0 },
    };
    for (const id of ids) this.seen.set(id, seen);
    if (where === 'deliver') path.subscribed.add(name);
    if (this.openFaults === 0 && !this.restarting) seen.fairTries[where]++;
    const at = { event: where, activity: name, occurrence: seen.occurrence, attempt: ++seen[where] };

    const answer = await this.track(
      (async () => {
        const drifts = where === 'deliver' ? driftsOf(delivery.body, invalidData) : undefined;
        const relays = relay && path.relays.length;
        recorder.add({ type: 'event', at, relays, drifts: drifts && [...drifts.keys()], log });
        const index = faultAt(plan.faults, at, undefined, outageLength(undefined, []));
        return index < 0 || this.healed.has(index)
          ? delivery.forward()
          : this.inject(index, at, { delivery, drifts, relay });
      })(),
    );
    if (where === 'publish' && answer?.result === 'accepted') seen.queued++;
    if (where === 'deliver' && !log && answer && answer.result !== 'failed') seen.queued--;
    void answer?.consumed?.then(() => seen.queued--);
    recorder.add({ type: 'event-answered', at, result: answer?.result ?? 'lost' });
    return answer;
  }

  private async inject(
    index: number,
    at: Point,
    given: Pick<DeliveryContext, 'delivery' | 'drifts' | 'relay'>,
  ): Promise<Answer | undefined> {
    const { id, recorder, path, plan } = this.options;
    const { consumer, broker } = path;
    const injection = this.options.injection(index, at);
    const suspect = async <T>(work: Promise<T>): Promise<T> => {
      this.openFaults++;
      return work.finally(() => ([this.openFaults, this.lastFaultMs] = [this.openFaults - 1, recorder.ms]));
    };
    const forward: Delivery['forward'] = async (body) => {
      const answer = await given.delivery.forward(body);
      // Another fault of the plan has taken the receiver away, so this one may have nothing to hit.
      if (!answer && plan.faults.length > 1) injection.unreachable();
      return answer;
    };
    const context: DeliveryContext = {
      ...injection,
      ...given,
      links: path.links,
      log: broker?.log,
      consumer: {
        kill: () => consumer.kill(),
        start: () => consumer.start(),
        dieAtCommit: (side) => consumer.dieAtCommit(side, broker?.checkpoints && id),
      },
      journal: recorder,
      stuck: (deliveries) => recorder.add({ type: 'event-stuck', event: at.activity, deliveries }),
      delivery: { ...given.delivery, forward },
      later: (task) => void this.track(suspect(task())),
      heal: () => void this.healed.add(index),
    };
    const kind = kindOf(context.fault);
    return suspect(kind.target === 'event' ? kind.inject(context) : forward());
  }

  private async track<T>(work: Promise<T>): Promise<T | undefined> {
    this.open++;
    return work.catch((error: unknown) => void this.options.fail(error)).finally(() => this.open--);
  }
}
