// Makes programs that have one possible behaviour on Temporal, however busy the machine. The rule is that
// only one branch is awake at a time: the others wait for timers, which pass only when all is idle.
import { Random } from '../../chaos/core/random.js';
import { Parts, type Exposure } from './parts.js';
import type { ChildStep, Message, Program, Step } from './program.js';

export interface Generated {
  index: number;
  /** Its name among the suite's inputs. */
  input: string;
  program: Program;
  /** By activity. */
  exposures: Map<string, Exposure>;
  receives: number;
  /** The seed of its faults. */
  seed: number;
}

interface Position {
  depth: number;
  exposure: Exposure;
  /** A cancellation wakes the branches beside it too, so none of them may start work afterwards. */
  branched?: boolean;
  /** Timers may be pending, and could be skipped to in any gap in which all looks idle. */
  timed?: true;
  noChildren?: boolean;
  noTimers?: boolean;
  inChild?: boolean;
}

const AFTER_START = [
  'await',
  'await',
  'signal',
  'duplicate',
  'cancel',
  'cancel',
  'cancel-externally',
  'leave',
  'leave',
  'address-closed',
] as const;

const MOST_DEPTH = 3;
/** Past this many steps, only those that contain no others are added. */
const MOST_STEPS = 12;

class Generator {
  readonly parts: Parts;
  receives = 0;
  private size = 0;
  private leftSleeper = false;

  constructor(private readonly random: Random) {
    this.parts = new Parts(random);
  }

  program(at: Position, most: number): Program {
    const steps = this.steps(at, most);
    // Temporal delays a further run's first task. Meanwhile all looks idle, and any timer could be skipped to.
    if (this.hasTimers(at) || !this.random.chance(12)) return { steps };
    return { steps, next: { steps: this.steps({ ...at, noTimers: true }, 2) } };
  }

  private hasTimers(at: Position): boolean {
    return at.timed ?? this.leftSleeper;
  }

  /** Most steps that can fail are caught, so that the program gets further. */
  private steps(at: Position, most: number): Step[] {
    return Array.from({ length: this.parts.upTo(most) }, (): Step => {
      const step = this.step({ ...at, depth: at.depth + 1 });
      return at.depth === 0 && this.random.chance(65) ? { type: 'try', body: [step], catch: [] } : step;
    });
  }

  private step(at: Position): Step {
    const { parts, random } = this;
    const nests = at.depth < MOST_DEPTH && this.size++ < MOST_STEPS;
    const timers = !at.noTimers && parts.timersLeft >= 2;
    const choices: [weight: number | false, make: () => Step][] = [
      [10, () => parts.activity(at.exposure)],
      [4, () => parts.localActivity(!at.timed && !at.noTimers)],
      [timers && 3, () => ({ type: parts.pick(['sleep', 'condition']), hours: parts.hours() })],
      [2, () => parts.marker()],
      [1, () => ({ type: 'throw', nonRetryable: random.chance(50) })],
      [nests && 4, () => this.tryStep(at)],
      [nests && 2, () => this.batch(at)],
      [nests && 2, () => parts.interrupt()],
      [nests && timers && 4, () => this.parallel(at)],
      [nests && timers && 2, () => this.timeout(at)],
      [nests && !at.branched && 1, () => this.shielded(at)],
      [nests && 2, () => this.cancelledAtOnce(at)],
      [nests && !at.noChildren && 6, () => this.child(at)],
      [nests && !at.inChild && !at.branched && 3, () => this.receive(timers)],
    ];
    return parts.pick(choices.flatMap(([weight, make]) => Array<() => Step>(weight || 0).fill(make)))();
  }

  private shielded(at: Position): Step {
    return { type: 'scope', kind: 'non-cancellable', body: this.steps(at, 2) };
  }

  private tryStep(at: Position): Step {
    const handler = (): Step[] =>
      !at.branched && this.random.chance(50) ? [this.shielded(at)] : this.steps(at, 1);
    const form = this.parts.pick(['catch', 'finally', 'both']);
    return {
      type: 'try',
      body: this.steps(at, 2),
      catch: form === 'finally' ? undefined : handler(),
      finally: form === 'catch' ? undefined : handler(),
    };
  }

  private timeout(at: Position): Step {
    const hours = this.parts.hours();
    const body = this.steps({ ...at, timed: true }, 2);
    if (this.parts.timersLeft > 0) body.push({ type: 'sleep', hours: this.parts.hours() });
    return { type: 'scope', kind: 'timeout', hours, body };
  }

  private cancelledAtOnce(at: Position): Step {
    const { parts } = this;
    const choices = [(): Step => parts.activity('attempt'), (): Step => parts.localActivity(false)];
    if (!at.noChildren) choices.push(() => this.simpleChild());
    if (!at.noTimers && parts.timersLeft > 0) choices.push(() => ({ type: 'sleep', hours: parts.hours() }));
    return { type: 'scope', kind: 'cancelled-at-once', body: [parts.pick(choices)()] };
  }

  private parallel(at: Position): Step {
    const { parts, random } = this;
    const delays = Array.from({ length: parts.upTo(2) }, () => parts.hours());
    const noChildren = at.noChildren || random.chance(70);
    // A child and an activity that are cancelled together would race.
    const inside: Position = {
      ...at,
      branched: true,
      timed: true,
      exposure: noChildren ? at.exposure : 'attempt',
    };
    const first = this.steps({ ...inside, noChildren }, 2);
    const later = delays.map((hours): Step[] => [
      { type: 'sleep', hours },
      ...this.steps({ ...inside, noChildren: true }, 2),
    ]);
    const join = parts.pick(['all', 'race', 'allSettled'] as const);
    return { type: 'parallel', join, branches: [first, ...later], cancelsRest: random.chance(60) };
  }

  private batch(at: Position): Step {
    const steps = Array.from({ length: 1 + this.parts.upTo(2) }, () => {
      if (!at.noChildren && this.random.chance(15)) return this.simpleChild();
      return this.random.chance(20) ? this.parts.localActivity(false) : this.parts.activity('attempt');
    });
    return { type: 'batch', steps };
  }

  private simpleChild(): ChildStep {
    return this.parts.child('await', { steps: [this.parts.activity('attempt')] });
  }

  private child(at: Position): Step {
    const { parts, random } = this;
    const inside: Position = { ...at, depth: 1, exposure: 'attempt', inChild: true, noChildren: true };
    const untimed = { ...inside, noTimers: true };
    // All looks idle while a message between workflows is on its way, so no timer may be pending then.
    const then = this.hasTimers(at) ? 'await' : parts.pick(AFTER_START);

    if (then === 'await' && !this.hasTimers(at) && random.chance(35)) {
      const steps = [parts.activity('attempt'), { type: 'throw', nonRetryable: random.chance(25) } as const];
      return { ...parts.child(then, { steps }), retry: { maximumAttempts: 2, initialInterval: 1 } };
    }
    if (then === 'address-closed') return parts.child(then, { steps: this.steps(untimed, 1) });
    if (then === 'await') return parts.child(then, this.program(inside, 2));
    if (then === 'signal' || then === 'duplicate')
      return parts.child(then, { steps: [{ type: 'await-signal' }, ...this.steps(inside, 2)] });

    const wakes = then === 'leave' && !at.noTimers && parts.timersLeft > 0 && random.chance(40);
    this.leftSleeper ||= wakes;
    const wait: Step = wakes ? { type: 'sleep', hours: parts.hours() } : { type: 'await-cancel' };
    const cleanUp: Step[] = [this.shielded({ ...untimed, depth: MOST_DEPTH, timed: true })];
    const handler = random.chance(30) ? { catch: cleanUp } : { finally: cleanUp };
    const child = parts.child(then, {
      steps: [{ type: 'try', body: [{ type: 'signal-parent' }, wait], ...handler }],
    });
    // Once the parent has closed, the skip to a child's timer would race with any other policy.
    return wakes ? { ...child, parentClosePolicy: 'ABANDON' } : child;
  }

  private receive(timers: boolean): Step {
    const { parts, random } = this;
    const messages = Array.from({ length: parts.upTo(3) - 1 }, (): Message => {
      if (random.chance(25)) return { type: 'query', known: random.chance(75) };
      const handler = parts.pick(['returns', 'returns', 'rejects', 'fails', 'unknown'] as const);
      return { type: 'update', handler, awaits: random.chance(50) ? parts.activity('attempt') : undefined };
    });
    const timeoutHours = timers && random.chance(40) ? parts.hours() : undefined;
    return { type: 'receive', id: `m${++this.receives}`, messages, timeoutHours };
  }
}

/** The same for the same seed and index, whichever others are made. */
export function generate(runSeed: number, index: number): Generated {
  const seed = (runSeed * 1_000_003 + index) | 0;
  const generator = new Generator(new Random(seed));
  const program = generator.program({ depth: 0, exposure: 'workflow' }, 4);
  const { parts, receives } = generator;
  return { index, input: `program-${index}`, program, exposures: parts.exposures(), receives, seed: ~seed };
}
