import { likeness, mayTake, soundsHarmless, soundsLikeRead, soundsLikeUndo } from './names.js';

/** What happened when one activity of the clean trial was made to fail. */
export interface Failure {
  activity: string;
  /** What then ran and is no part of the clean trial, once for each time. */
  response: string[];
  /** The activities of the clean trial that had succeeded by then, which in branches need not be those before it. */
  succeeded?: string[];
  /** The saga went on as if nothing had happened. */
  tolerated: boolean;
}

export interface Observed {
  /** In the order of the clean trial. */
  failures: Failure[];
  /** Each activity's calls. */
  calls: Map<string, { name: string; writes?: boolean }[]>;
  /** The worker's activities that never ran. */
  unseen: string[];
}

export interface Pairing {
  steps: Record<string, string | null>;
  reads: string[];
  harmless: string[];
  /** Steps whose compensation never ran, and is taken from its name. */
  byName: string[];
  /** What ran in response to a failure, and undoes no step that can be told. */
  unpaired: string[];
}

interface Pair {
  step: string;
  undo: string;
  /** Which of the undo's runs. One activity may undo several steps. */
  run: string;
  score: number;
}

/** Whether two activities call the same path or table. */
function shareTarget({ calls }: Observed, ...activities: [string, string]): boolean {
  const [a, b] = activities.map((name) =>
    (calls.get(name) ?? []).flatMap((call) => /[\s/]([a-z][\w.-]+)/i.exec(call.name)?.[1] ?? []),
  );
  return a!.some((target) => b!.includes(target));
}

function chooseBest(candidates: Pair[]): Pair[] {
  const chosen: Pair[] = [];
  for (const pair of candidates.toSorted((a, b) => b.score - a.score))
    if (pair.score > 0 && !chosen.some(({ step, run }) => step === pair.step || run === pair.run))
      chosen.push(pair);
  return chosen;
}

/** Whether the undo ran in just those trials in which the step had succeeded. */
function follows(step: string, undo: string, { failures }: Observed): boolean {
  const undone = failures.filter(({ tolerated }) => !tolerated);
  return undone.every(({ response, succeeded }) => response.includes(undo) === succeeded?.includes(step));
}

/**
 * An undo that first runs when a step fails belongs to that step, if the saga notes its undos early, or else to the
 * step before.
 */
function pairsIf(early: boolean, failures: Failure[], observed: Observed): Pair[] {
  const seen = new Set<string>();
  const steps = failures.filter(({ tolerated }) => !tolerated).map(({ activity }) => activity);
  const candidates = observed.failures.flatMap(({ activity, response, tolerated }, index) => {
    const before = observed.failures
      .slice(0, index)
      .findLast((each) => steps.includes(each.activity))?.activity;
    const likely = early && steps.includes(activity) ? activity : before;
    return (tolerated ? [] : response).flatMap((undo, place) => {
      const run = `${undo} ${response.slice(0, place).filter((each) => each === undo).length}`;
      if (seen.has(run) || (soundsHarmless(undo) && !soundsLikeUndo(undo)) || soundsLikeRead(undo)) return [];
      seen.add(run);
      return failures.map(({ activity: step }) => {
        const hint = likeness(step, undo) + Number(shareTarget(observed, step, undo));
        const seenToFit = !early && follows(step, undo, observed);
        const fits = seenToFit || step === activity || step === before;
        return {
          step,
          undo,
          run,
          score: Number((seenToFit || step === likely) && !soundsHarmless(step)) + (fits ? 1.5 : 0.6) * hint,
        };
      });
    });
  });
  return chooseBest(candidates);
}

/** Pairs each step with what ran in response to a failure. */
export function pairSteps(observed: Observed): Pairing {
  const responses = [
    ...new Set(observed.failures.flatMap(({ response, tolerated }) => (tolerated ? [] : response))),
  ];
  const others = observed.failures.map(({ activity }) => activity).filter((name) => !soundsLikeRead(name));
  // What has an undo of its own is a step, whatever it is called.
  const isUndone = (activity: string): boolean =>
    responses.some(
      (undo) =>
        !soundsHarmless(undo) &&
        !soundsLikeRead(undo) &&
        likeness(activity, undo) > Math.max(0, ...others.map((step) => likeness(step, undo))),
    );
  function isRead(activity: string): boolean {
    if (mayTake(activity) && isUndone(activity) && !observed.calls.has(activity)) return false;
    const calls = observed.calls.get(activity) ?? [];
    if (calls.length === 0) return soundsLikeRead(activity);
    // Many questions are asked with POST, but none with a commit.
    return calls.every(
      ({ writes, name }) => !writes || (soundsLikeRead(activity) && name.startsWith('POST')),
    );
  }
  const failures = observed.failures.filter(({ activity }) => !isRead(activity));
  const [early, late] = [true, false].map((each) => pairsIf(each, failures, observed)) as [Pair[], Pair[]];
  const total = (pairs: Pair[]): number => pairs.reduce((sum, { score }) => sum + score, 0);
  const pairs = total(early) > total(late) ? early : late;

  // The last step's undo never runs in a saga that notes its undos late.
  const open = failures.filter(({ activity }) => !pairs.some(({ step }) => step === activity));
  const spare = observed.unseen.filter(soundsLikeUndo);
  const named = chooseBest(
    open.flatMap(({ activity: step }) =>
      spare.map((undo) => ({
        step,
        undo,
        run: undo,
        score: likeness(step, undo) - Number(soundsHarmless(step)),
      })),
    ),
  );

  const undoOf = (name: string): string | null =>
    [...pairs, ...named].find(({ step }) => step === name)?.undo ?? null;
  const fallbacks = observed.failures
    .flatMap(({ tolerated, response }) => (tolerated ? response : []))
    .filter((name) => !isRead(name) && !soundsLikeUndo(name));
  const steps = Object.fromEntries(
    [...failures.map(({ activity }) => activity), ...fallbacks].map((name) => [name, undoOf(name)]),
  );
  const tolerated = (name: string): boolean =>
    fallbacks.includes(name) || failures.some((each) => each.activity === name && each.tolerated);
  return {
    steps,
    reads: observed.failures.map(({ activity }) => activity).filter(isRead),
    harmless: Object.keys(steps).filter(
      (name) => steps[name] === null && (soundsHarmless(name) || tolerated(name)),
    ),
    byName: named.map(({ step }) => step),
    unpaired: responses.filter(
      (name) => !Object.values(steps).includes(name) && !soundsHarmless(name) && !soundsLikeRead(name),
    ),
  };
}

/** For a saga that could not be run. */
export function pairByName(activities: string[]): Pairing {
  const failures = activities.flatMap((activity) =>
    soundsLikeUndo(activity) ? [] : { activity, response: [], tolerated: false },
  );
  return pairSteps({ failures, calls: new Map(), unseen: activities });
}
