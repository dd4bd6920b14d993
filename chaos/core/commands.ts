import { shellWord } from './printable.js';

export type Commands = (trial: string) => { replay: string; inspect: string };

/** A shell takes `~` for the home folder only outside quotes. */
function folderWord(folder: string): string {
  const [, home = '', rest] = /^(~[\w.-]*(?:\/|$))?(.*)$/s.exec(folder)!;
  return home + (home && !rest ? '' : shellWord(rest!));
}

/** A command for the reader to paste. A project's own copy is not on the PATH, hence npx. */
export function command(...words: string[]): string {
  const pasted = words.map((word, index) =>
    words[index - 1] === '--run' ? folderWord(word) : shellWord(word),
  );
  return ['npx', 'saga-chaos', ...pasted].join(' ');
}

function naming(id: string, folder: string | undefined, ...flags: string[]): string[] {
  if (folder !== undefined) flags.push('--run', folder);
  return id.startsWith('-') ? [...flags, '--', id] : [id, ...flags];
}

/** What to type to run a trial again, and to see it in Temporal UI. `folder` is absent for the default place. */
export function commandsFor(folder?: string): Commands {
  return (trial) => ({
    replay: command('replay', ...naming(trial, folder)),
    inspect: command('ui', ...naming(trial, folder)),
  });
}

export function acceptCommand(id: string, folder?: string): string {
  return command('accept', ...naming(id, folder, '--reason', 'why it is harmless'));
}
