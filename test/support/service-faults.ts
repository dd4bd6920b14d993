import { expect } from 'vitest';
import { commandIn, fixture } from './cli.ts';
import { suiteFile } from './suite-files.ts';

/** Searches a form of the sagas in fixtures/services. */
export function serviceSearch(folder) {
  const { run } = commandIn(folder);
  return (name, form, ...flags) => {
    const file = suiteFile(
      folder,
      name,
      { '{ serviceSuite }': fixture('services/suite.ts') },
      `serviceSuite(${JSON.stringify(form)})`,
    );
    return run(['run', file, '--repeat', '1', ...flags]);
  };
}

/** Each finding's advice, by its id less the suite's name. */
export const adviceIn = ({ findings }) =>
  Object.fromEntries(findings.map(({ id, advice }) => [id.replace(/^.*?\//, ''), advice]));

export const firedKinds = ({ trials }) =>
  [
    ...new Set(trials.flatMap(({ faults }) => faults.flatMap(({ kind, fired }) => (fired ? kind : [])))),
  ].sort();

export const SALE_ADVICE = {
  'recovers/register': expect.stringContaining('a field that the code does not know'),
  'once/register': expect.stringContaining('Do not look before you write'),
  'recovers/upgrade': expect.stringContaining('GET /profiles/:id lagged behind'),
  'atomic/missing-charge': expect.stringContaining(
    'POST /charges was answered "pending", and the saga took that for done',
  ),
  'atomic/futile-charge': expect.stringContaining(
    'POST /refunds was answered "pending", and the saga took that for done',
  ),
  'atomic/missing-announce': expect.stringContaining('That entry never reached the service again'),
};
