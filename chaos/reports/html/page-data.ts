// What the page carries for its script.
import type { Definition } from './terms.js';

export interface TrialRow {
  id: string;
  verdict: string;
  outcome: string;
  faults: [kind: string, text: string][];
  /** How many further faults it has. */
  more?: number;
  invariant?: string;
  why?: string;
  experiment?: string;
}

export interface PageData {
  /** Where the run was written. */
  folder?: string;
  definitions: Definition[];
  trials: TrialRow[];
  sets: [name: string, rows: number[]][];
  findings: { heading: string; set: string }[];
  questions: { heading: string; set: string }[];
  /** The trials' details in the table's order, `CHUNK` to a string, as JSON in gzip in base64. */
  chunks: string[];
}

export const CHUNK = 50;
