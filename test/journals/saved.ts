import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** `hidden`: the suite's `effects` is taken away. */
export const SETS = {
  planted: { corrected: false, hidden: false },
  'planted-no-ledger': { corrected: false, hidden: true },
  corrected: { corrected: true, hidden: false },
  'corrected-no-ledger': { corrected: true, hidden: true },
  sagas: { corrected: false },
  'sagas-corrected': { corrected: true },
};

export const readSet = (name) =>
  JSON.parse(gunzipSync(readFileSync(new URL(`${name}.json.gz`, import.meta.url))));
