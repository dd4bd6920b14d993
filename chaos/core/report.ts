import type { Switches } from './fault-settings.js';
import type { ExperimentResult } from './experiment.js';
import type { Finding } from './finding.js';
import type { Question } from './question.js';
import type { StandInSettings } from './stand-in.js';
import type { Steps } from './steps.js';
import type { Trial } from './trial.js';

/** A fault that an activity has to meet before a search that is cut short may pass. */
export interface Lack {
  activity: string;
  /** `suspect fault`: one of a shared trial that broke something. */
  fault: 'lost reply' | 'lasting failure' | 'suspect fault';
}

/** What became of the plans of one stage of the search. `plans` is the sum of the other counts, less `shared`. */
export interface Level {
  name: string;
  plans: number;
  /** In a trial of its own. */
  ran: number;
  /** Another trial stands for it. */
  covered?: number;
  /** How many trials had the faults of several of these plans. */
  shared?: number;
  /** Skipped: it contains a plan that fails. */
  containsFailing: number;
  /** Skipped: its trial never came to one of its points. */
  cannotFire: number;
  /** Left out by `--grep` or `--shard`. */
  filtered: number;
  /** The run ended first. */
  notRun: number;
  /** On a search's first level: what the search has yet to try before it may pass. */
  lacks?: Lack[];
}

export interface SuiteCoverage {
  name: string;
  /** A bundled name, or a path from where the run was started. */
  source: string;
  steps: Steps;
  reads: string[];
  /** The lists that an answer to a question adds to. */
  lists?: Partial<Record<'harmless' | 'idempotent' | 'declines', string[]>>;
  /** Likewise. */
  standIns?: StandInSettings;
  /** `attempts`: the suite reads no effects, so the harness goes by what it observes. */
  judgedFrom: 'effects' | 'attempts';
  invariants: { checked: string[]; notChecked: { name: string; why: string }[] };
  notes: string[];
  /** The fault kinds that the suite turns on or off, or that are off for want of a key in it. */
  faultSwitches?: Switches;
  /** Fault kinds that no trial fired. */
  unusedFaultKinds: string[];
  /** Those that could land at a point that some trial came to, and whether the suite has them tried. */
  applicableFaultKinds?: Record<string, 'on' | 'off'>;
  compensationsNeverRun: string[];
  levels: Level[];
}

export interface Report {
  formatVersion: 1;
  /** 0 all held, 1 violated, 2 wrong usage, 3 inconclusive, 130 interrupted. */
  exitCode: number;
  /** What ended the run early, or why it shows nothing. */
  error?: string;
  versions: Record<'sagaChaos' | 'node' | 'temporalSdk', string>;
  startedAt: string;
  /** The folder in which the run was started, from the root of its repository. */
  project?: string;
  durationMs: number;
  seed: number;
  realWaits?: boolean;
  /** The commit that `--deploy-from` named. */
  deployFrom?: string;
  shard?: [index: number, count: number];
  /** The option or event that cut the search short, or else the first of `narrowedBy`. Absent only if it was whole. */
  stoppedBy?: string;
  /** The options with which the user chose a part of the search, or `replay`. */
  narrowedBy?: string[];
  suites: SuiteCoverage[];
  trials: Trial[];
  /** Plans that were tried and could not fire. */
  skipped: Trial[];
  findings: Finding[];
  questions: Question[];
  experiments: ExperimentResult[];
  /** For a replay: what became of each saved trial. */
  replayed?: { trial: string; result: 'still there' | 'fixed' | 'passes' | 'now fails' | 'undecided' }[];
}

/** What ended the search before it had tried all the plans that the user chose. */
export function cutBy({ stoppedBy, narrowedBy = [] }: Report): string | undefined {
  return stoppedBy !== undefined && narrowedBy.includes(stoppedBy) ? undefined : stoppedBy;
}

const idsIn = new WeakMap<Trial[], Set<string>>();

/** Of a plan that is run again, the later trial counts. */
export function addTrial({ trials, skipped }: Report, trial: Trial): void {
  // Looking through the list each time would make a long search quadratic.
  const ids = idsIn.get(trials) ?? new Set(trials.map(({ id }) => id));
  const earlier = ids.has(trial.id) ? trials.findIndex(({ id }) => id === trial.id) : -1;
  if (earlier >= 0) trials.splice(earlier, 1);
  idsIn.set(trials, ids.add(trial.id));
  (trial.verdict === 'skipped' ? skipped : trials).push(trial);
}
