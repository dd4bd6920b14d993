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
  /** It did, or it skipped some of the rest and then went on. */
  carriedOn?: boolean;
}

export interface Observed {
  /** In the order of the clean trial. */
  failures: Failure[];
  /** Each activity's calls. One `writes` unless it was seen to be a read. */
  calls: Map<string, { name: string; service?: string; writes?: boolean }[]>;
  /** The worker's activities that never ran. */
  unseen: string[];
}

export interface Pairing {
  steps: Record<string, string | string[] | null>;
  /** Those whose calls were all seen to be reads. */
  reads: string[];
  /** The activities after whose failure the saga went on. */
  carriedOn: string[];
  /** Steps that may be reads, or harmless, by their names. */
  mayRead: string[];
  mayStay: string[];
  /** By step: what may be its undo, but may as well be a response to any failure. */
  doubted: Record<string, string>;
  /** Those of them that wrote only where their step did not, as a note of the failure does. */
  notes: string[];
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

/** An activity that made no call at all may have changed anything. */
function onlyReads({ calls }: Observed, activity: string): boolean {
  return calls.get(activity)?.every(({ writes }) => !writes) ?? false;
}

/** Whether two activities call the same path or table. */
function shareTarget({ calls }: Observed, ...activities: [string, string]): boolean {
  const [a, b] = activities.map((name) =>
    (calls.get(name) ?? []).flatMap((call) => /[\s/]([a-z][\w.-]+)/i.exec(call.name)?.[1] ?? []),
  );
  return a!.some((target) => b!.includes(target));
}

function writeApart({ calls }: Observed, ...activities: [string, string]): boolean {
  const [a, b] = activities.map((name) =>
    (calls.get(name) ?? []).flatMap(({ service, writes }) => (writes && service) || []),
  );
  return a!.length > 0 && b!.length > 0 && !a!.some((service) => b!.includes(service));
}

function hintOf(observed: Observed, step: string, undo: string): number {
  return likeness(step, undo) + Number(shareTarget(observed, step, undo));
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
      if (
        seen.has(run) ||
        (soundsHarmless(undo) && !soundsLikeUndo(undo)) ||
        soundsLikeRead(undo) ||
        onlyReads(observed, undo)
      )
        return [];
      seen.add(run);
      return failures.map(({ activity: step }) => {
        const hint = hintOf(observed, step, undo);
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
  /** No undo is paired with such an activity. */
  function seemsToRead(activity: string): boolean {
    if (mayTake(activity) && isUndone(activity) && !observed.calls.has(activity)) return false;
    const calls = observed.calls.get(activity) ?? [];
    if (calls.length === 0) return soundsLikeRead(activity);
    // Many questions are asked with POST, but none with a commit.
    return calls.every(
      ({ writes, name }) => !writes || (soundsLikeRead(activity) && name.startsWith('POST')),
    );
  }
  const failures = observed.failures.filter(({ activity }) => !seemsToRead(activity));
  const [early, late] = [true, false].map((each) => pairsIf(each, failures, observed)) as [Pair[], Pair[]];
  const total = (pairs: Pair[]): number => pairs.reduce((sum, { score }) => sum + score, 0);
  const best = total(early) > total(late) ? early : late;

  // What runs whichever step fails may only report the failure. The early reading, which rests on it, is then in doubt.
  const gaveUp = failures.filter(({ tolerated }) => !tolerated);
  const ranAfter = (undo: string): string => gaveUp.map(({ response }) => response.includes(undo)).join();
  const runsAlways = (undo: string): boolean => gaveUp.every(({ response }) => response.includes(undo));
  const isBare = ({ step, undo }: Pick<Pair, 'step' | 'undo'>): boolean =>
    hintOf(observed, step, undo) === 0 && !soundsLikeUndo(undo);
  const notes = best.filter((pair) => isBare(pair) && writeApart(observed, pair.step, pair.undo));
  const doubted = best.some((pair) => isBare(pair) && runsAlways(pair.undo)) ? best.filter(isBare) : notes;
  const pairs = best.filter((pair) => !doubted.includes(pair));

  // A further activity that ran after just the same failures as a step's undo is a part of that undo.
  const loose = responses.filter(
    (name) => !best.some(({ undo }) => undo === name) && !soundsHarmless(name) && !seemsToRead(name),
  );
  const parts = loose.flatMap((undo) => {
    const [step] = pairs
      .filter((pair) => ranAfter(pair.undo) === ranAfter(undo))
      .map((pair) => pair.step)
      .sort((a, b) => hintOf(observed, b, undo) - hintOf(observed, a, undo));
    return step === undefined || (runsAlways(undo) && isBare({ step, undo })) ? [] : { step, undo };
  });

  // The last step's undo never runs in a saga that notes its undos late.
  const open = failures.filter(({ activity }) => !best.some(({ step }) => step === activity));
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

  function undoOf(name: string): Pairing['steps'][string] {
    const undos = [...pairs, ...parts, ...named].flatMap(({ step, undo }) => (step === name ? undo : []));
    return undos.length > 1 ? undos : (undos[0] ?? null);
  }
  const fallbacks = observed.failures
    .flatMap(({ tolerated, response }) => (tolerated ? response : []))
    .filter((name) => !soundsLikeUndo(name));
  const forward = [...new Set([...observed.failures.map(({ activity }) => activity), ...fallbacks])];
  const steps = forward.filter((name) => !onlyReads(observed, name));
  const mayRead = steps.filter(seemsToRead);
  return {
    steps: Object.fromEntries(steps.map((name) => [name, undoOf(name)])),
    reads: forward.filter((name) => onlyReads(observed, name)),
    carriedOn: observed.failures.flatMap(({ activity, tolerated, carriedOn = tolerated }) =>
      carriedOn && steps.includes(activity) ? activity : [],
    ),
    mayRead,
    mayStay: steps.filter((name) => !undoOf(name) && soundsHarmless(name) && !mayRead.includes(name)),
    doubted: Object.fromEntries(doubted.map(({ step, undo }) => [step, undo])),
    notes: notes.map(({ undo }) => undo),
    byName: named.map(({ step }) => step),
    unpaired: loose.filter((name) => !parts.some(({ undo }) => undo === name)),
  };
}

/** Nothing was seen, or is thought, to undo any step. Such a workflow only has to be safe to retry. */
export function undoesNothing({ steps, doubted, notes, unpaired }: Pairing): boolean {
  const mayUndo = Object.values(doubted).filter((name) => !notes.includes(name));
  return [...Object.values(steps).filter(Boolean), ...mayUndo, ...unpaired].length === 0;
}

/** For a saga that could not be run. */
export function pairByName(activities: string[]): Pairing {
  const failures = activities.flatMap((activity) =>
    soundsLikeUndo(activity) ? [] : { activity, response: [], tolerated: false },
  );
  return pairSteps({ failures, calls: new Map(), unseen: activities });
}
