import { shellWord } from './printable.js';

export type Commands = (trial: string) => { replay: string; inspect: string };

/** A command for the reader to paste. A project's own copy is not on the PATH, hence npx. */
export function command(...words: string[]): string {
  return ['npx', 'saga-chaos', ...words].map(shellWord).join(' ');
}

/** What to type to run a trial again, and to see it in Temporal UI. `folder` is absent for the default place. */
export function commandsFor(folder?: string): Commands {
  return (trial) => {
    const where = folder === undefined ? [] : ['--run', folder];
    const words = trial.startsWith('-') ? [...where, '--', trial] : [trial, ...where];
    return { replay: command('replay', ...words), inspect: command('ui', ...words) };
  };
}
