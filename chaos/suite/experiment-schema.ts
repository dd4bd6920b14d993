import { z } from 'zod';
import type { Experiment, LoadFault, Measures } from '../core/experiment.js';
import { nearest } from '../core/nearest.js';
import type { Place } from '../faults/fault-kind.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import { REPLY_FORMS } from '../faults/reply/reply-faults.js';
import { closed } from './closed.js';

const ANY_CALL: Place = {
  at: { activity: '', occurrence: 1, attempt: 1 },
  type: 'http',
  role: 'other',
  succeeded: true,
  retries: false,
  usesPool: false,
  fits: [...REPLY_FORMS.keys()],
};

/** The kinds that hit one HTTP call and nothing else, each with its forms. */
export const LOAD_KINDS = new Map(
  FAULT_KINDS.flatMap(({ name, variants, alone, endless }) =>
    alone || endless || variants(ANY_CALL).length === 0 ? [] : [[name, variants(ANY_CALL)] as const],
  ),
);

const amount = z.number().nonnegative().optional();

const fault = closed({
  kind: z.enum([...LOAD_KINDS.keys()], {
    error: ({ input }) =>
      `This kind cannot be used in an experiment.${nearest(String(input), [...LOAD_KINDS.keys()])}`,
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
      LOAD_KINDS.get(kind)?.some(
        (form) => form.mode === (mode ?? form.mode) && form.side === (side ?? form.side),
      ),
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

export const experimentSchema = closed({
  sagas: z.int().min(1).max(100_000),
  atOnce: z.int().min(1).max(256).optional(),
  input: z.string().optional(),
  faults: z.array(fault),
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
