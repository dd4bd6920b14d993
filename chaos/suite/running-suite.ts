import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import type { Effect, Events } from '../core/ledger.js';
import { nearest } from '../core/nearest.js';
import { activitiesIn } from '../core/steps.js';
import { inTime } from '../core/wait.js';
import { unreadEncoding } from './foreign-payloads.js';
import type { LoadedSuite } from './read-suite.js';
import { OUTCOMES, type AtRest, type Ending, type Outcome, type Suite, type World } from './suite.js';
import type { Servers } from './contexts.js';
import { watched } from './watchdog.js';

const effectsSchema = z.array(
  z.object({
    step: z.string(),
    type: z.enum(['done', 'undone', 'nothing-to-undo']),
    operation: z.string().optional(),
    detail: z.string().optional(),
  }),
);

const names = z.array(z.string());

const reading = z.strictObject({
  consumer: z.string().optional(),
  committed: names,
  applied: names,
  deadLettered: names.optional(),
  pending: z.number(),
  sequences: z.array(names).optional(),
  state: z.strictObject({ producer: z.json(), consumer: z.json() }).optional(),
});

const readings = z.preprocess((given) => [given].flat(), z.array(reading).min(1));

/** The pauses before a reading that has failed is tried again. */
const RETRY_MS = [100, 500];

/** It does not contain the trial's identity, by which a suite finds one saga's rows. */
export const sharedId = (trial: string): string => `s00${trial.slice(1)}`;

/** Calls a suite's own functions. None may hang the run, and each answer is checked. */
export class RunningSuite {
  readonly name: string;
  readonly definition: Suite;
  readonly patienceMs: number;
  /** Those that the worker lists, and those that have run, as a worker's command may not list them all. */
  readonly activities = new Set<string>();

  constructor(
    readonly loaded: LoadedSuite,
    readonly world: Servers & World,
  ) {
    ({ name: this.name, definition: this.definition } = loaded);
    this.patienceMs = this.definition.patienceMs ?? 60_000;
  }

  /** A mistake in the suite. */
  error(message: string, cause?: unknown): UsageError {
    return new UsageError(`${this.loaded.source}: ${message}`, { cause });
  }

  /** The suite may name only activities that its worker has. */
  requireActivities(activities: string[]): void {
    for (const name of activities) this.activities.add(name);
    // Temporal gives `default` every activity that has no function of its own.
    if (activities.includes('default')) return;
    const dispatcher = Object.keys(this.definition.tools ?? {}).find((each) => !activities.includes(each));
    if (dispatcher)
      throw this.error(`tools: there is no activity "${dispatcher}".${nearest(dispatcher, activities)}`);
    // Any other name may be a tool's.
    if (this.definition.tools) return;
    const { steps, reads, declines, usesUp = {}, pointOfNoReturn = [] } = this.definition;
    const lists = {
      steps: activitiesIn(steps),
      reads,
      declines,
      usesUp: Object.entries(usesUp),
      pointOfNoReturn,
    };
    for (const [key, named = []] of Object.entries(lists)) {
      const name = [named].flat(3).find((each) => !activities.includes(each));
      if (name) throw this.error(`${key}: there is no activity "${name}".${nearest(name, activities)}`);
    }
  }

  async args(input: string, trial: string, shared = sharedId(trial)): Promise<unknown[]> {
    const args = await this.ask('input', () => this.loaded.inputs[input]!.args(trial, this.world, shared));
    if (Array.isArray(args)) return args;
    throw this.error("input: return the workflow's arguments as an array");
  }

  async signalArgs(trial: string, shared = sharedId(trial)): Promise<unknown[]> {
    const args = await this.ask(
      'signalArgs',
      () => this.definition.start?.signalArgs?.(trial, this.world, shared) ?? [],
    );
    if (Array.isArray(args)) return args;
    throw this.error("start: signalArgs: return the signal's arguments as an array");
  }

  /** The inputs that run together with this one. */
  partnersOf(input: string): string[] {
    const pairs = (this.definition.together ?? []).filter((pair) => pair.includes(input));
    return [...new Set(pairs.map(([one, other]) => (one === input ? other : one)))];
  }

  outcome(ending: Ending): Outcome {
    if (!this.definition.outcome) return ending.error ? 'compensated' : 'completed';
    const encoding = unreadEncoding(ending.result);
    const refuse = (): never => {
      throw this.error(
        `outcome reads a result that is encoded as ${encoding}. Give the suite your codec under worker.dataConverter, or delete outcome`,
      );
    };
    const outcome = this.definition.outcome(
      encoding === undefined ? ending : (Object.defineProperty({}, 'result', { get: refuse }) as Ending),
    );
    if (OUTCOMES.includes(outcome)) return outcome;
    // `honest` would have no claim to check.
    throw this.error(
      `outcome returned ${JSON.stringify(outcome)}.${nearest(String(outcome), [...OUTCOMES])}`,
    );
  }

  async effects(trial: string): Promise<Effect[]> {
    const effects = await this.read('effects', trial, effectsSchema);
    const steps = [...new Set([...Object.keys(this.definition.steps ?? {}), ...this.activities])];
    const { step } = effects.find(({ step }) => !steps.includes(step)) ?? {};
    if (step === undefined) return effects;
    throw this.error(`effects names the step "${step}", which is no activity.${nearest(step, steps)}`);
  }

  events(trial: string): Promise<Events[]> {
    return this.read('events', trial, readings);
  }

  async parked(trial: string): Promise<string[]> {
    return (await this.read('parked', trial, names.nullish())) ?? [];
  }

  async atRest(trial: string): Promise<boolean> {
    return (await this.askAgain('atRest', () => this.definition.atRest?.(trial, this.world))) ?? true;
  }

  async change(name: string, trial: string): Promise<boolean> {
    const { changes = {} } = this.definition;
    if (!Object.hasOwn(changes, name))
      throw this.error(
        `changes has no "${name}", which a saved plan makes.${nearest(name, Object.keys(changes))}`,
      );
    const change = (): unknown => changes[name]!(trial, this.world, sharedId(trial));
    return (await this.ask(`changes: "${name}"`, change)) !== false;
  }

  redrive(trial: string): Promise<unknown> {
    return this.ask('redrive', () => this.definition.redrive?.(trial, this.world));
  }

  outboxLagMs(): Promise<number | undefined> {
    return this.ask('outboxLagMs', () => this.definition.outboxLagMs?.(this.world));
  }

  /** The message of one of the suite's own invariants, if that is broken. */
  async violation(name: string, given: Omit<AtRest<World>, 'world'>): Promise<string | undefined> {
    const check = this.definition.invariants![name]!;
    const checking = watched(`${this.loaded.source}: ${name}`, () => check({ ...given, world: this.world }));
    const message: unknown = await inTime(this.patienceMs, 'it', checking).catch((cause: unknown) => {
      if (cause instanceof Error && cause.name === 'AssertionError') return cause.message;
      throw this.error(`invariants: "${name}" could not be checked`, cause);
    });
    if (message === undefined || typeof message === 'string') return message;
    // Taking `false` for a pass would be a false pass.
    throw this.error(
      `invariants: "${name}" returned ${JSON.stringify(message)}; return a message or nothing`,
    );
  }

  private ask<T>(name: string, call: () => T | Promise<T>): Promise<T> {
    const what = `${this.loaded.source}: ${name}`;
    const answer = watched(what, call).catch((cause: unknown) => {
      throw new Error(`${what} failed`, { cause });
    });
    return inTime(this.patienceMs, what, answer);
  }

  /** For a function that only reads. To run the trial again instead could lose what came of a race. */
  private askAgain<T>(name: string, call: () => T | Promise<T>): Promise<T> {
    return this.ask(name, async () => {
      for (const ms of RETRY_MS) {
        try {
          return await call();
        } catch {
          await sleep(ms);
        }
      }
      return call();
    });
  }

  private async read<T>(
    name: 'effects' | 'events' | 'parked',
    trial: string,
    schema: z.ZodType<T>,
  ): Promise<T> {
    const answer = await this.askAgain<unknown>(name, () => this.definition[name]?.(trial, this.world));
    const { data, error } = schema.safeParse(answer);
    if (error) throw this.error(`${name} returned the wrong shape:\n${z.prettifyError(error)}`);
    return data;
  }
}
