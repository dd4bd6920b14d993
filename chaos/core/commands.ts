import { shellWord } from './printable.js';

export type Commands = (trial: string) => { replay: string; inspect: string };

/** What to type to run a trial again, and to see it in Temporal UI. `folder` is absent for the default place. */
export function commandsFor(folder?: string): Commands {
  return (trial) => {
    const where = folder === undefined ? [] : ['--run', folder];
    const words = trial.startsWith('-') ? [...where, '--', trial] : [trial, ...where];
    const command = (name: string): string => ['saga-chaos', name, ...words].map(shellWord).join(' ');
    return { replay: command('replay'), inspect: command('ui') };
  };
}
