// The steps that contain no others, and the names and timers that one program hands out.
import type { Random } from '../../chaos/core/random.js';
import { LISTED_TYPE } from './program.js';
import type { ActivityStep, Behaviour, ChildStep, InterruptStep, Program, Step } from './program.js';

/** The faults that can land on an activity without starting a race. Each includes those before it. */
export const EXPOSURES = ['none', 'attempt', 'workflow', 'worker', 'deadline'] as const;
export type Exposure = (typeof EXPOSURES)[number];

const ACTIVITY_CANCELLATIONS = ['TRY_CANCEL', 'WAIT_CANCELLATION_COMPLETED', 'ABANDON'] as const;
const CHILD_CANCELLATIONS = [...ACTIVITY_CANCELLATIONS, 'WAIT_CANCELLATION_REQUESTED'] as const;

/** No two sums of these are equal, so no two timers are due together. */
const TIMER_HOURS = Array.from({ length: 9 }, (_, power) => 4 * 3 ** power);

export class Parts {
  private readonly exposed = new Map<string, Exposure>();
  private readonly unusedHours: number[];
  private children = 0;
  private holds = false;
  /** The first activity, if no timer comes before it: an execution time-out is a few seconds of real time. */
  private opening?: string;

  constructor(private readonly random: Random) {
    this.unusedHours = random.shuffled(TIMER_HOURS);
  }

  get timersLeft(): number {
    return this.unusedHours.length;
  }

  hours(): number {
    return this.unusedHours.pop()!;
  }

  pick<const T>(items: readonly T[]): T {
    return this.random.pick([...items])!;
  }

  upTo(most: number): number {
    return this.pick(Array.from({ length: most }, (_, index) => index + 1));
  }

  /** A fault on the worker shortens every time-out, which a held activity could then run into. */
  exposures(): Map<string, Exposure> {
    const widened = (name: string): Exposure => (name === this.opening ? 'deadline' : 'worker');
    return new Map(
      [...this.exposed].map(([name, given]) => [
        name,
        given === 'workflow' && !this.holds ? widened(name) : given,
      ]),
    );
  }

  activity(exposure: Exposure, behaviour: Behaviour = this.behaviour()): ActivityStep {
    const name = `a${this.exposed.size + 1}`;
    this.exposed.set(name, exposure);
    if (name === 'a1' && this.timersLeft === TIMER_HOURS.length) this.opening = name;
    const retry = {
      // An outage of an unlimited policy lasts as long as others seen by then, so it cannot be beside others.
      maximumAttempts: exposure === 'workflow' && this.random.chance(15) ? undefined : this.upTo(3),
      initialInterval: this.pick([100, 400]),
      backoffCoefficient: this.pick([1, 2]),
      nonRetryableErrorTypes: behaviour.does === 'fail-as-listed' ? [LISTED_TYPE] : undefined,
    };
    return { type: 'activity', name, behaviour, retry, cancellationType: this.pick(ACTIVITY_CANCELLATIONS) };
  }

  /** A fault on the workflow would wait behind its workflow task, and race with whatever follows that. */
  localActivity(mayUseTimers: boolean): ActivityStep {
    return { ...this.activity('attempt'), local: true, timerBackOff: mayUseTimers && this.random.chance(40) };
  }

  interrupt(): InterruptStep {
    this.holds = true;
    const cancellationType = this.pick(ACTIVITY_CANCELLATIONS);
    const endings = ['return', 'await-cancel', 'await-cancel', 'ignore-cancel', 'fail-on-cancel'] as const;
    const then = cancellationType === 'ABANDON' ? 'return' : this.pick(endings);
    const held = { ...this.activity('none', { does: 'hold', then }), cancellationType };
    return {
      type: 'interrupt',
      held,
      awaitHold: this.activity('none', { does: 'await-hold', held: held.name }),
      release: this.activity('none', { does: 'release', held: held.name }),
    };
  }

  child(then: ChildStep['then'], program: Program): ChildStep {
    return {
      type: 'child',
      id: `c${++this.children}`,
      then,
      cancellationType: this.pick(CHILD_CANCELLATIONS),
      parentClosePolicy: this.pick(['TERMINATE', 'ABANDON', 'REQUEST_CANCEL']),
      program,
    };
  }

  /** One id is never both patched and deprecated, but each may come twice. */
  marker(): Step {
    const type = this.pick(['patched', 'deprecate-patch', 'memo']);
    return { type, id: `${type}-${this.upTo(2)}` };
  }

  private behaviour(): Behaviour {
    if (this.random.chance(55)) return { does: 'succeed' };
    if (this.random.chance(25)) return { does: this.pick(['refuse', 'fail-as-listed']) };
    return { does: this.pick(['fail', 'throw-plain', 'name-delay', 'heartbeat']), times: this.upTo(2) };
  }
}
