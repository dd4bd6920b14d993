import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fixture } from './cli.ts';

/** Writes a suite's file, so that one run can take several forms of a fixture. Returns its path. */
export function suiteFile(folder, name, imports, suite) {
  const lines = Object.entries(imports).map(([what, file]) => `import ${what} from ${JSON.stringify(file)};`);
  const file = join(folder, `${name}.suite.mts`);
  writeFileSync(file, [...lines, `export default ${suite};`].join('\n'));
  return file;
}

/** The corrected form of a planted race. */
export function correctedRace(folder, name, { timingOnly = false } = {}) {
  const suite = `{ ...flawed, ...CORRECTIONS['${name}'] }`;
  const imports = {
    flawed: resolve(`dist/suites/bugs/${name}.js`),
    '{ CORRECTIONS, timingOnly }': fixture('races.ts'),
  };
  return suiteFile(folder, name, imports, timingOnly ? `timingOnly(${suite})` : suite);
}
