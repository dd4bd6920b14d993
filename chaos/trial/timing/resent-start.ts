import type { Point } from '../../core/plan.js';
import { deferred } from '../../core/wait.js';
import { kindOf } from '../../faults/kinds.js';
import type { LiveTrial } from '../live-trial.js';

export interface ResentStart {
  /** For when the saga is at rest. Resolves to whether a further run has begun. */
  atRest(): Promise<boolean>;
}

/** Makes the saga's start a point, if the suite says that starts are resent, and lands the plan's fault on it. */
export function watchStart({ options, recorder, injector, schedule, saga }: LiveTrial): ResentStart {
  const { plan, suite } = options;
  const at: Point = { event: 'start', activity: suite.definition.workflow, occurrence: 1, attempt: 1 };
  const index = plan.faults.findIndex((fault) => fault.at.event === 'start');
  const kind = plan.faults[index] && kindOf(plan.faults[index]);
  let atRest = (): Promise<boolean> => Promise.resolve(false);
  if (kind ?? suite.definition.faults?.['start-duplicate']) recorder.add({ type: 'message', at });
  if (kind?.target !== 'start') return { atRest };

  const injection = injector.injection(index, at);
  function resend(when: 'open' | 'closed'): Promise<boolean | undefined> {
    const began = deferred<boolean | undefined>();
    async function send(): Promise<boolean> {
      recorder.add({ type: 'message', at: { ...at, attempt: 2 } });
      const result = await saga.startAgain();
      began.resolve(result);
      return result;
    }
    if (when === 'closed') atRest = send;
    else schedule.beforeAttempt = () => ((schedule.beforeAttempt = undefined), send());
    void injection.over.then(() => began.resolve(undefined));
    return began.promise;
  }
  injection.later(async () => kind.inject({ ...injection, resend }));
  return { atRest: () => atRest() };
}
