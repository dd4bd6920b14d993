// A saga's row in Postgres, and the forms in which it holds steps.
import { sql } from 'kysely';
import type { RawBuilder } from 'kysely';
import type { CallIdentity } from '../../workflows/saga/call-identity.js';
import type {
  Compensation,
  LastingStep,
  Path,
  SagaIdentity,
  SagaRecord,
} from '../../workflows/saga/record.js';
import { seal, unseal } from './seal.js';

/** A text for each step. jsonb itself refuses some strings that JSON allows. */
export type ByStep = Record<string, string>;

export interface Row {
  direction: SagaRecord['direction'];
  status: string;
  compensations: ByStep;
  calls: ByStep;
  forward_steps: string[];
  kept_steps: string[] | null;
  dismissed_steps: string[];
  restored: boolean;
}

export const json = (value: unknown): RawBuilder<unknown> => sql`${JSON.stringify(value)}::jsonb`;

/** A saga that an earlier release began stays in clear until it closes, since such a worker may have to finish it. */
export async function storedCompensations(saga: SagaIdentity, list: Compensation[]): Promise<ByStep> {
  const texts = saga.baseId ? await seal(list) : list.map((entry) => JSON.stringify(entry));
  return Object.fromEntries(list.map(({ step }, index) => [step, texts[index]!]));
}

export async function compensationsOf(
  { compensations }: Row,
  wanted: (step: string) => boolean = () => true,
): Promise<Map<string, Compensation>> {
  const texts = Object.entries(compensations).filter(([step]) => wanted(step));
  const list = await Promise.all(texts.map(([, text]) => unseal<Compensation>(text)));
  return new Map(list.map((entry) => [entry.step, entry]));
}

export function callOf({ step, run, context }: Compensation): LastingStep {
  return { step, run, stepKey: context.stepKey };
}

export function storedCalls(calls: LastingStep[]): ByStep {
  return Object.fromEntries(calls.map(({ step, run, stepKey }) => [step, JSON.stringify({ run, stepKey })]));
}

/** What is on record under a step's name. Earlier releases wrote that only into its compensation. */
export function recordedCall(
  { calls, compensations }: Pick<Row, 'calls' | 'compensations'>,
  step: string,
): CallIdentity | undefined {
  const compensation = Object.hasOwn(compensations, step) ? compensations[step]! : '';
  if (compensation.startsWith('{')) {
    const { run, stepKey } = callOf(JSON.parse(compensation) as Compensation);
    return { run, stepKey };
  }
  return Object.hasOwn(calls, step) ? (JSON.parse(calls[step]!) as CallIdentity) : undefined;
}

/** The row's steps with no compensation, after some have begun and some have succeeded. A success stays known. */
export function withLasting(
  stored: RawBuilder<unknown>,
  begun: LastingStep[],
  path?: Path,
): RawBuilder<unknown> {
  const each = (steps: string[], done: boolean): RawBuilder<unknown> =>
    json(Object.fromEntries(steps.map((step) => [step, done])));
  const names = begun.map(({ step }) => step);
  return sql`(${each(names, false)} || ${stored} || ${each(path?.done ?? [], true)})`;
}

/** The steps with no compensation that another run took, and that this one would end without. */
export function overlooked(path?: Path): RawBuilder<string[]> {
  if (!path) return sql`'{}'::text[]`;
  return sql`array(
    select step from jsonb_each(saga.lasting_steps) as lasting (step, done)
    where step <> all(saga.dismissed_steps || ${path.done}::text[])
      and (done = 'true' or step <> all(${path.tried}::text[])))`;
}
