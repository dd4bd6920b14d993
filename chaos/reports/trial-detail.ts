import type { Finding } from '../core/finding.js';
import type { Journal } from '../core/journal.js';
import { describePlan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import type { Violation } from '../core/verdict.js';
import { accountOf } from '../operations/account.js';
import { lanesOf, momentsOf } from './both-sagas.js';
import type { Lane } from './lanes.js';
import { ledgerRows, type LedgerRow } from './ledger.js';
import type { Moment } from './timeline.js';

const MOST_MOMENTS = 1000;
const MOST_BARS = 100;
const LONGEST_TEXT = 300;

/** What is shown of one trial, as plain data. */
export interface TrialDetail {
  outcome: string;
  workflowId: string;
  violations: Pick<Violation, 'invariant' | 'title' | 'expected' | 'observed'>[];
  faults: { kind: string; text: string; fired: boolean; symptom?: string }[];
  lanes: Lane[];
  ledger: LedgerRow[];
  /** How the saga that ran beside this one ended. */
  second?: Pick<TrialDetail, 'outcome' | 'ledger'>;
  /** The suite reads no ledger, so the effects are those that the harness observed. */
  inferred: boolean;
  moments: Moment[];
  /** How many moments and attempts were left out. */
  omitted: { moments: number; bars: number };
}

/** The start and the end tell the most: the middle of a long trial is mostly retries. */
function ends<T>(items: T[], most: number): T[] {
  return items.length > most ? [...items.slice(0, most / 2), ...items.slice(-most / 2)] : items;
}

export function trialDetail(trial: Trial, journal: Journal, findings: Finding[]): TrialDetail {
  const { id, outcome, workflowId, violations, faults, plan } = trial;
  const blamed = ({ invariant, title }: Violation): string | undefined =>
    findings.find((each) => each.trials.includes(id) && each.invariant === invariant && each.title === title)
      ?.activity;
  const lanes = lanesOf(journal, violations, blamed);
  const moments = momentsOf(journal);
  const texts = describePlan(plan);
  return {
    outcome,
    workflowId,
    violations: violations.map(({ invariant, title, expected, observed }) => ({
      invariant,
      title,
      expected,
      observed,
    })),
    faults: faults.map(({ kind, fired, symptom }, index) => ({ kind, text: texts[index]!, fired, symptom })),
    lanes: lanes.map((lane) => ({
      ...lane,
      bars: ends(lane.bars, MOST_BARS),
      faults: ends(lane.faults, MOST_BARS),
    })),
    ledger: ledgerRows(journal),
    second: journal.second && {
      outcome: accountOf(journal.second).outcome,
      ledger: ledgerRows(journal.second),
    },
    inferred: !journal.effects || journal.repeated !== undefined,
    moments: ends(moments, MOST_MOMENTS).map((moment) =>
      moment.text.length > LONGEST_TEXT
        ? { ...moment, text: `${moment.text.slice(0, LONGEST_TEXT)}…` }
        : moment,
    ),
    omitted: {
      moments: Math.max(0, moments.length - MOST_MOMENTS),
      bars: lanes.reduce((sum, { bars }) => sum + Math.max(0, bars.length - MOST_BARS), 0),
    },
  };
}
