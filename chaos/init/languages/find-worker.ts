import { allPrograms, tryEach } from './candidates.js';
import type { Code, DeclaredWorkflow, Program } from './language.js';
import type { Launcher, Tried } from './launcher.js';
import { callsIn } from './syntax.js';

const MOST_TRIES = 8;

/** Whether the program imports that workflow's code. */
export function runs(code: Code, program: Program, workflow: DeclaredWorkflow): boolean {
  const reached = code.reach(program.entries);
  return workflow.code.some((node) => reached.includes(code.sourceOf(node)));
}

/** The programs that may be a worker of one of these workflows, the likeliest first. */
export function workerPrograms(code: Code, workflows: DeclaredWorkflow[] = []): Program[] {
  const { language } = code;
  const ranked = allPrograms(code).map((program) => {
    const reached = code.reach(program.entries);
    const has = workflows.some((workflow) => runs(code, program, workflow));
    const calls = program.entries.flatMap(({ root }) => callsIn(root));
    const signs = [
      has,
      // One that also waits for a workflow is a demonstration, and ends with that.
      !calls.some(({ name }) => name === 'execute_workflow') || program.isService === true,
      /worker/i.test(program.command),
      program.entries.some(language.makesWorker),
    ];
    const rank = signs.reduce((sum, sign) => 2 * sum + Number(sign), 0);
    return { program, has, rank, makes: reached.some(language.makesWorker) };
  });
  // A library may make the worker.
  const makers = ranked.filter(({ makes }) => makes);
  return (makers.length > 0 ? makers : ranked.filter(({ has }) => has))
    .sort((a, b) => b.rank - a.rank)
    .map(({ program }) => program);
}

/** Tries the programs until one is what is wanted. Gives all that were tried, with that one last. */
export async function tryUntil(
  launcher: Launcher,
  programs: Program[],
  isWanted: (tried: Tried) => boolean,
): Promise<{ found?: Tried; all: Tried[] }> {
  const all: Tried[] = [];
  for await (const tried of tryEach(launcher, programs)) {
    all.push(tried);
    if (isWanted(tried)) return { found: tried, all };
    if (all.length === MOST_TRIES) break;
  }
  return { all };
}

/** The queue on which a worker takes a workflow. One that lists no workflows has a dynamic one, which takes any. */
export function queueOf({ workflows }: Tried, name: string): string | undefined {
  const queues = [...workflows];
  return (queues.find(([, names]) => names?.includes(name)) ?? queues.find(([, names]) => !names))?.[0];
}
