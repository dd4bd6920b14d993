import type { Journal } from '../core/journal.js';
import type { Report } from '../core/report.js';
import type { EngineName, Trial } from '../core/trial.js';
import type { ServerOptions } from '../servers/servers.js';

export interface RunOptions extends ServerOptions {
  seed: number;
  concurrency: number;
  /** The user has named that number, so the simulator keeps to it. */
  fixedConcurrency?: boolean;
  /** In place of each suite's own. */
  engine?: EngineName;
  depth?: number;
  sample?: number;
  /** Every plan runs in a trial of its own. */
  exhaustive?: boolean;
  /** A git ref, from whose code a deploy is also tried. */
  deployFrom?: string;
  grep?: string;
  shard?: [index: number, count: number];
  maxTrials?: number;
  /** In seconds. */
  maxTime?: number;
  bail?: boolean;
  realWaits?: boolean;
  list?: boolean;
  /** Run the pinned plans, and search no further. */
  pinned?: boolean;
  known?: string;
  output?: string;
  reporter?: string[];
  table?: boolean;
  /** The name under which workers can join the run. */
  share?: string;
  /** Work for another machine's run, in place of a search. */
  join?: { name: string; waitSeconds: number };
  /** Run these experiments in place of the search. */
  experiments?: string[];
  /** Run these saved trials' plans, and nothing else. */
  replay?: Pick<Trial, 'id' | 'suite' | 'plan' | 'verdict'>[];
  /** Those are what did not pass in an earlier run. */
  lastFailed?: boolean;
  /** Is shown the report before it is concluded, and may add notes or an error. */
  review?: (report: Report, journalOf: (trial: Trial) => Journal) => void;
  /** How often a replayed plan has to pass, and how often a finding is run again. */
  repeat?: number;
}
