import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import type { Journal } from '../core/journal.js';
import { nearest } from '../core/nearest.js';
import type { Stage } from '../run/environment.js';
import { readEvents } from './events/read-events.js';
import { inferEffects } from './inferred-effects.js';
import type { LiveTrial } from './live-trial.js';
import { ask, askFor } from './patience.js';

const effectsSchema = z.array(
  z.object({
    step: z.string(),
    type: z.enum(['done', 'undone', 'nothing-to-undo']),
    operation: z.string().optional(),
    detail: z.string().optional(),
  }),
);

/** Lets the trial's events arrive, then reads the ledgers. */
export async function readWorld(
  stage: Stage,
  trial: LiveTrial,
  journal: Journal,
): Promise<Pick<Journal, 'effects' | 'events' | 'repeated'>> {
  const { definition, source } = stage.suite;

  const events = definition.events && (await readEvents(stage, trial));
  if (!definition.effects) return { ...inferEffects(journal), events };

  const effects = await askFor(
    stage,
    'effects',
    definition.effects(trial.setting.id, stage.world),
    effectsSchema,
  );
  const steps = Object.keys(definition.steps);
  const { step } = effects.find(({ step }) => !steps.includes(step)) ?? {};
  if (step === undefined) return { effects, events };
  throw new UsageError(
    `${source}: effects names the step "${step}", which is not in steps.${nearest(step, steps)}`,
  );
}

export async function checkOwnInvariants(
  stage: Stage,
  { setting, recorder }: LiveTrial,
  journal: Journal,
): Promise<void> {
  const { suite, world } = stage;
  const atRest = { trial: setting.id, world, outcome: journal.outcome, effects: journal.effects ?? [] };
  for (const [invariant, check] of Object.entries(suite.definition.invariants ?? {})) {
    const where = `${suite.source}: invariants: "${invariant}"`;
    const message: unknown = await ask(stage, 'it', Promise.resolve(atRest).then(check)).catch(
      (cause: unknown) => {
        if (cause instanceof Error && cause.name === 'AssertionError') return cause.message;
        throw new UsageError(`${where} could not be checked`, { cause });
      },
    );
    if (message === undefined) continue;
    // Taking `false` for a pass would be a false pass.
    if (typeof message !== 'string')
      throw new UsageError(`${where} returned ${JSON.stringify(message)}; return a message or nothing`);
    recorder.add({ type: 'own-invariant-failed', invariant, message });
  }
}
