import { z } from 'zod';
import type { Experiment, LoadFault, Measures } from '../core/experiment.js';
import { nearest } from '../core/nearest.js';
import type { Fault } from '../core/plan.js';
import { closed } from './closed.js';

const amount = z.number().nonnegative().optional();

/** The kinds of fault that an experiment can use, each with its forms. */
export type LoadKinds = Map<string, Pick<Fault, 'side' | 'mode'>[]>;

const fault = (kinds: LoadKinds): z.ZodType<Pick<LoadFault, 'forMs'>> =>
  closed({
    kind: z.enum([...kinds.keys()], {
      error: ({ input }) =>
        `This kind cannot be used in an experiment.${nearest(String(input), [...kinds.keys()])}`,
    }),
    on: z.union([z.string(), z.array(z.string()).min(1)]),
    share: z.number().positive().max(1, 'Expected a share from 0 to 1, such as 0.1').optional(),
    side: z.enum(['request', 'reply']).optional(),
    mode: z.string().optional(),
    ms: z.int().positive().optional(),
    afterMs: amount,
    forMs: z.number().positive().optional(),
  } satisfies Record<keyof LoadFault, z.ZodType>)
    .refine(
      ({ kind, ms }) => (kind === 'latency') === (ms !== undefined),
      'latency needs ms, and no other kind has it',
    )
    .refine(
      ({ kind, mode, side }) =>
        kinds
          .get(kind)
          ?.some((form) => form.mode === (mode ?? form.mode) && form.side === (side ?? form.side)),
      'This kind has no such mode or side',
    );

const thresholds = closed({
  completionRate: z.number().min(0).max(1, 'Expected a share from 0 to 1, such as 0.99').optional(),
  p95Ms: amount,
  recoveryMs: amount,
  tokensPerSaga: amount,
  cost: amount,
  amplification: amount,
  healthMs: amount,
} satisfies Record<keyof Measures, z.ZodType>);

export const experimentSchema = (kinds: LoadKinds): z.ZodType =>
  closed({
    sagas: z.int().min(1).max(100_000),
    atOnce: z.int().min(1).max(256).optional(),
    input: z.string().optional(),
    faults: z.array(fault(kinds)),
    pricePerMillionTokens: amount,
    thresholds,
  } satisfies Record<keyof Experiment, z.ZodType>)
    .refine(
      ({ thresholds, pricePerMillionTokens }) =>
        thresholds.cost === undefined || pricePerMillionTokens !== undefined,
      'A threshold on cost needs pricePerMillionTokens',
    )
    .refine(
      ({ thresholds, faults }) => thresholds.recoveryMs === undefined || faults.some(({ forMs }) => forMs),
      'A threshold on recoveryMs needs a fault with forMs',
    );
