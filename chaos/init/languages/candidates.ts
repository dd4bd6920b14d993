// The programs that init may try. A sandbox does not guard files, so nothing is run that may be there to clean up or to format.
import { groupBy } from '../../core/group-by.js';
import type { Code, Program } from './language.js';
import type { Launcher, Tried } from './launcher.js';
import { statedCommands, type StatedCommand } from './stated-commands.js';

/** What a target, a script or a subcommand has to be called, or be said to do. */
const STARTS = /work(?!flow)|temporal|serve|start|\b(run|dev|api|web|entrypoint)\b/i;
const DEEPEST_SUBCOMMAND = 2;

/** Here, the variables that a command gets in a container would lead nowhere, or are secrets. */
function plainSettings(env: Record<string, string>): Record<string, string> | undefined {
  const plain = Object.entries(env).filter(
    ([name, value]) =>
      /^[\w,.-]+$/.test(value) &&
      !/HOST|ADDR|PORT|URL|KEY|TOKEN|SECRET|PASS|PATH|^(DB_|PG|POSTGRES|DATABASE|REDIS|TEMPORAL(?!.*QUEUE))/.test(
        name,
      ),
  );
  return plain.length > 0 ? Object.fromEntries(plain) : undefined;
}

/** The program of the project's that a command runs. Nothing if the command has a variable whose value is not known. */
export function programFor({ words, env, isService }: StatedCommand, code: Code): Program | undefined {
  const program = words.some((word) => /\$(?!PORT)/.test(word))
    ? undefined
    : code.language.programOf(words, code);
  const plain = plainSettings(env);
  return program && { ...program, isService, ...(plain && { env: { ...plain, ...program.env } }) };
}

/** Those that the project's own commands run come first. */
export function allPrograms(code: Code): Program[] {
  const stated = statedCommands()
    .filter(({ name, isService }) => isService || STARTS.test(name.replaceAll('_', '-')))
    .flatMap((command) => programFor(command, code) ?? [])
    .filter(({ entries }) => entries.length > 0);
  const same = groupBy([...stated, ...code.language.programs(code)], ({ command, env }) =>
    JSON.stringify([command, env]),
  );
  return [...same.values()].map(([first]) => first);
}

/** The subcommands that may start something, as Cobra, urfave/cli, Click, Typer and argparse list them. */
export function subcommandsIn(help: string): string[] {
  const lines = help
    .slice(help.search(/^.*commands\b[^a-z]*$|^positional arguments:/im) >>> 0)
    .split('\n')
    .slice(1);
  const end = lines.findIndex((line) => !/^[\s│|]+\S/.test(line));
  const listed = lines.slice(0, end < 0 ? undefined : end).flatMap((line) => {
    const [, choices, name] = /^[\s│|]{1,4}(?:\{([\w,-]+)\}|([a-z][\w:-]*))/.exec(line) ?? [];
    return choices?.split(',').filter((each) => STARTS.test(each)) ?? (name && STARTS.test(line) ? name : []);
  });
  return [...new Set(listed)].sort((a, b) => Number(/work/.test(b)) - Number(/work/.test(a)));
}

/** Tries each program in turn. One that only says how it is used is followed by its subcommands. */
export async function* tryEach(launcher: Launcher, programs: Program[], depth = 0): AsyncGenerator<Tried> {
  for (const program of programs) {
    const tried = await launcher.try(program);
    yield tried;
    if (depth === DEEPEST_SUBCOMMAND || !/usage/i.test(tried.output ?? '')) continue;
    const withWord = (word: string): Program => ({ ...program, command: `${program.command} ${word}` });
    let names = subcommandsIn(tried.output!);
    if (names.length === 0) names = subcommandsIn((await launcher.try(withWord('--help'))).output ?? '');
    yield* tryEach(launcher, names.map(withWord), depth + 1);
  }
}
