import { createRequire } from 'node:module';

/** Loads a broker's client, which is an optional peer dependency. `inClone` installs it in this repository. */
export function loadClient<Exports>(name: string, inClone: string): Exports {
  let failure: string;
  try {
    return createRequire(import.meta.url)(name) as Exports;
  } catch (error) {
    // The rest is a list of paths, which would bury the remedy.
    failure = (error as Error).message.split('\n')[0]!;
  }
  throw new Error(
    `it needs its broker's client. ${failure}\n` +
      `  In a clone of saga-chaos, run:  ${inClone}\n` +
      `  In a project of yours, run:     npm install ${name}`,
  );
}
