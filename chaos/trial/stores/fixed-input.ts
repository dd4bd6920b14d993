import { inspect } from 'node:util';
import type { RunningSuite } from '../../suite/running-suite.js';
import { newTrialId } from '../trial-id.js';
import type { StoreWatch } from './store-watch.js';

export interface SuiteOnStores {
  suite: RunningSuite;
  stores?: StoreWatch;
}

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null };
/** A time, as ISO text or in seconds or milliseconds since 1970. It differs between trials, and yet names no row. */
const TIME = /\d{4}-\d\d-\d\d[T ][\d:.]+|\b[12]\d{9}(\d{3})?(\.\d+)?\b/g;

/** Whether an input is the same whatever the trial. It is made for one or two trials that never run. */
export async function isFixed({ suite, stores }: SuiteOnStores, input: string): Promise<boolean> {
  async function madeFor(trial: string): Promise<string | undefined> {
    const make = async (): Promise<unknown[]> => [
      await suite.args(input, trial),
      await suite.signalArgs(trial),
    ];
    try {
      return inspect(await stores!.prepare(trial, make), WHOLE);
    } catch {
      return undefined;
    } finally {
      stores!.forget(trial);
    }
  }

  const trial = newTrialId();
  const first = await madeFor(trial);
  // The input's own trial will report its error. `shared` has the identity's digits too.
  if (first === undefined || first.includes(trial.slice(1))) return false;
  // One that fails only the second time has met the rows that it inserted the first time.
  const second = (await madeFor(newTrialId())) ?? first;
  return first.replace(TIME, '') === second.replace(TIME, '');
}
