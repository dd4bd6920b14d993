// Whether the saga gave up or carried on, in each run with a failed activity.
import type { Ending } from '../suite/suite.js';
import { soundsLikeUndo } from './names.js';
import { resultsOf } from './outcome.js';
import type { Failure } from './pair-steps.js';
import { signOf } from './result-sign.js';

/** A run in which one activity was made to fail. */
export interface FailedRun {
  activity: string;
  ending?: Ending;
  /** What was scheduled after the failure, and the activities that succeeded at any time. */
  after: string[];
  succeeded: string[];
}

export interface ReadFailures {
  failures: Failure[];
  /** The results of the runs that completed, and the endings of those that gave up. */
  good: unknown[];
  bad: Ending[];
}

/** `runs` are in the order of the clean trial. `clean`: the results with no fault. */
export function readFailures(runs: FailedRun[], clean: unknown[]): ReadFailures {
  const activities = runs.map(({ activity }) => activity);
  const read = runs.map((run, index) => {
    const later = activities.slice(index + 1);
    const returned = run.ending !== undefined && !run.ending.error;
    return {
      ...{ ...run, later, returned },
      response: run.after.filter((name) => !activities.includes(name)),
      ranTheRest: returned && later.every((name) => run.after.includes(name) || run.succeeded.includes(name)),
      differs: signOf(clean, [run.ending?.result]) !== undefined,
    };
  });
  // These surely gave up, and so show what the saga runs and returns when it does.
  const gaveUp = read.filter(({ ranTheRest }) => !ranTheRest);
  const undos = gaveUp.flatMap(({ response }) => response);
  const sign = signOf(clean, resultsOf(gaveUp.flatMap(({ ending, differs }) => (differs && ending) || [])));

  function isTolerated({
    ranTheRest,
    later,
    after,
    response,
    differs,
    ending,
  }: (typeof read)[number]): boolean {
    if (!ranTheRest || (sign && !sign.holds(ending!.result))) return false;
    // What ran in response is an undo or a fallback, and only its name can break that tie.
    if (response.some((name) => undos.includes(name) || soundsLikeUndo(name))) return false;
    const wentOn = later.length > 0 && later.every((name) => after.includes(name));
    return wentOn || sign !== undefined || (!differs && response.length === 0);
  }

  const failures = read.map((run): Failure => {
    const { activity, response, succeeded, returned, differs, later, after } = run;
    const tolerated = isTolerated(run);
    const skippedSome =
      returned && !differs && response.length === 0 && later.some((name) => after.includes(name));
    return { activity, response, succeeded, tolerated, carriedOn: tolerated || skippedSome };
  });
  const endings = (tolerated: boolean): Ending[] =>
    runs.flatMap(({ ending }, index) => (failures[index]!.tolerated === tolerated && ending) || []);
  return { failures, good: [...clean, ...resultsOf(endings(true))], bad: endings(false) };
}
