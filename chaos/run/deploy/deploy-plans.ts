// Runs the earlier code by itself, which shows where a deploy can come and what a saga should do across one.
import type { Switches } from '../../core/fault-settings.js';
import { UsageError } from '../../core/errors.js';
import type { Journal } from '../../core/journal.js';
import { inWords } from '../../core/printable.js';
import { isDecided } from '../../core/verdict.js';
import { acrossDeploy } from '../../operations/across-deploy.js';
import { accountOf } from '../../operations/account.js';
import { baselineOf } from '../../operations/baseline.js';
import type { Candidate } from '../../search/candidates.js';
import { deploysIn, failuresOf } from '../../search/deploys.js';
import type { Deploys, TrialContext } from '../../trial/trial-context.js';

/** Two clean trials show what varies. One that ends in another way than the working tree's may have been unlucky. */
const CLEAN = { needed: 2, tries: 6 };

async function cleanOnOldCode(deploys: Deploys, current: Journal): Promise<Journal[]> {
  const { ref, context } = deploys;
  const { outcome } = accountOf(current);
  const journals: Journal[] = [];
  for (let tries = 1; journals.length < CLEAN.needed; tries++) {
    const { trial, execution } = await deploys.onOldCode(current.plan);
    if (trial.outcome === outcome) journals.push(execution.journal);
    else if (tries >= CLEAN.tries || trial.outcome === 'unfinished')
      throw new UsageError(
        `--deploy-from: with no fault and no deploy, the code of ${ref} ends the input "${current.plan.input}" as ` +
          `"${trial.outcome}", not "${outcome}". ${trial.violations[0]?.message ?? trial.reason ?? ''}\n` +
          "It runs on the working tree's tables and services, as it would just before a deploy.",
      );
  }
  for (const journal of journals)
    for (const name of accountOf(journal).byActivity.keys()) context.suite.activities.add(name);
  return journals;
}

/** Learns the baselines of trials with a deploy. With `switches`, it also returns the plans to search. */
export async function planDeploys(
  { deploys, baselines }: Pick<TrialContext, 'baselines'> & { deploys: Deploys },
  clean: Journal[],
  note: (text: string) => void,
  switches?: Switches,
): Promise<Candidate[]> {
  const { ref, context, inputs, pinned } = deploys;
  async function planInput(current: Journal): Promise<Candidate[]> {
    const { input } = current.plan;
    const old = await cleanOnOldCode(deploys, current);
    context.baselines.set(
      input,
      acrossDeploy(ref, old, current, baselines.get(input) ?? baselineOf(current)),
    );
    if (!switches) return [];
    const failed = await Promise.all(failuresOf(old[0]!, switches).map((plan) => deploys.onOldCode(plan)));
    return deploysIn(
      old[0]!,
      failed.flatMap(({ trial, execution }) => (isDecided(trial) ? execution.journal : [])),
    );
  }
  const shared = clean.filter(({ plan }) => inputs.includes(plan.input));
  const candidates = (await Promise.all(shared.map(planInput))).flat();
  if (pinned.size > 0)
    note(`Worker versioning pins ${inWords([...pinned])} to the code of ${ref}, so no deploy moved that.`);
  if (switches && candidates.length === 0)
    note(`No deploy was tried: the code of ${ref} has none of these inputs, or runs only local activities.`);
  return candidates;
}
