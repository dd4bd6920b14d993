import { isAbsolute, relative, resolve } from 'node:path';
import { unique } from '../core/unique.js';
import { hasOurSdk, takesInterceptors } from '../engines/temporal/add-interceptors.js';
import { isEsModule } from '../suite/nearest-manifest.js';
import { agentLines } from './agent-text.js';
import { codeOf, comment, keyText, quoted, wrapped } from './code-text.js';
import { oneOrMore } from './database-set-up.js';
import type { Draft, Entity } from './draft.js';
import type { OutcomeCode } from './outcome.js';
import { projectHasHarness } from './package.js';
import { faultLines } from './service-faults.js';
import { standInLines } from './stand-ins.js';
import { stepLines } from './steps-text.js';
import type { FoundWorkflow } from './workflows.js';

export const pathCode = (file: string): string => quoted(relative('', file).replace(/^(?!\.\.\/)/, './'));

/** Where init puts the rows that it makes up for a workflow. */
export const seedFileOf = ({ name }: FoundWorkflow): string => `${name.replaceAll('/', '-')}.seed.sql`;

function stubLines({ stubs, worker }: Draft): string[] {
  if (!stubs) return [];
  const remedy = worker ? 'Delete stubs once they can.' : 'Give workerFile or activities in place of stubs.';
  return [
    comment(`QUESTION: what do the real activities need, to run here? ${remedy}`),
    'stubs: {',
    ...Object.entries(stubs).map(([name, result]) => `  ${keyText(name)}: ${codeOf(result)},`),
    '},',
  ];
}

function workerLines({ worker, activities, stubs, command }: Draft): string[] {
  if (command) return [`workerCommand: ${codeOf(command)},`];
  if (!worker && stubs) return [];
  if (!worker)
    return [
      comment('GUESS: no worker was found, so the activities are taken from their module.'),
      `activities: ${activities},`,
    ];
  const { payloadConverterPath, failureConverterPath, workflowModules, ignoreModules, asCode, bundle } =
    worker.facts;
  const paths = Object.entries({ payloadConverterPath, failureConverterPath }).flatMap(([key, file]) =>
    file ? `${key}: here(${pathCode(file)})` : [],
  );
  const options = [
    paths.length > 0 && `dataConverter: { ${paths.join(', ')} }`,
    workflowModules?.length &&
      `interceptors: { workflowModules: [${workflowModules.map((file) => (isAbsolute(file) ? `here(${pathCode(file)})` : quoted(file))).join(', ')}] }`,
    ignoreModules?.length && `bundlerOptions: { ignoreModules: ${codeOf(ignoreModules)} }`,
  ].filter(Boolean);
  return [
    comment('It is run as far as Worker.create, for its activities. It never reaches its own server.'),
    ...(worker.files.length > 1
      ? ['workerFile: [', ...worker.files.map((file) => `  ${pathCode(file)},`), '],']
      : [`workerFile: ${pathCode(worker.files[0]!)},`]),
    ...(worker.args ? [`workerArgs: ${codeOf(worker.args)},`] : []),
    ...(bundle && takesInterceptors(bundle) && hasOurSdk(bundle) ? ['bundleFromWorker: true,'] : []),
    ...asCode.map((name) =>
      comment(`QUESTION: your worker has ${name}. If the workflows need it, add it under worker.`),
    ),
    ...(options.length > 0 ? [`worker: { ${options.join(', ')} },`] : []),
  ];
}

function inputLines({ workflow, input, kept, neverCompletes, interacts, unreached = [] }: Draft): string[] {
  const { sampleFrom, args, messages } = workflow;
  const source = sampleFrom
    ? `From the sample in ${sampleFrom}.`
    : "GUESS: the input is made from the workflow's parameters.";
  const uses = (name: string): boolean => messages.some((line) => line.startsWith(`await ${name}(`));
  const helpers = [...(uses('until') ? ['trial', 'until'] : []), ...(uses('idle') ? ['idle'] : [])];
  const code = `(${input.includes('trial') ? 'trial' : ''}) => ${input}`;
  return [
    ...(args.length > 0 && input !== kept?.input
      ? [comment(source), comment('`trial` is unique, so make the ids from it.')]
      : []),
    ...(neverCompletes ? [comment(`QUESTION: which input completes? With this one, ${neverCompletes}`)] : []),
    `input: ${code},`,
    ...(unreached.length > 0 && !neverCompletes
      ? [
          comment(
            `QUESTION: which input leads to ${unreached.join(', ')}? Until one does, that part is not tested.`,
          ),
        ]
      : []),
    ...(interacts && !kept?.functions.interact
      ? [
          comment(
            workflow.results
              ? 'The signals and updates in that history.'
              : 'GUESS: the workflow waits for the signals and updates in interact.',
          ),
          `async interact(workflow${helpers.length > 0 ? `, { ${helpers.join(', ')} }` : ''}) {`,
          ...messages.map((line) => `  ${line}`),
          '},',
        ]
      : []),
  ];
}

function entityLines(entity?: Entity): string[] {
  if (!entity) return [];
  const line = `entity: ${codeOf(entity.setting)},`;
  return entity.isSeen
    ? [comment(`With no fault, ${entity.reason}. So it is judged once it is at rest.`), line]
    : [
        comment(
          `QUESTION: with no fault, ${entity.reason}. Is it meant to stay open? If so, uncomment the next line.`,
        ),
        comment(line),
      ];
}

function outcomeLines({ code, guess }: OutcomeCode): string[] {
  return [
    ...(guess ? [comment(`GUESS: ${guess}`)] : []),
    ...(code
      ? `outcome: ${code.length > 90 ? code.replace(/ => \((.*)\)$/, ' =>\n  $1') : code},`.split('\n')
      : []),
  ];
}

/** What goes around a suite's keys. `defineSuite` only gives them types, so a project without the package does without. */
export function suiteFrame(): { imports: string[]; opening: string; closing: string } {
  return projectHasHarness()
    ? {
        imports: ["import { defineSuite } from 'saga-chaos/harness';"],
        opening: 'export default defineSuite({',
        closing: '});',
      }
    : { imports: [], opening: 'export default {', closing: '};' };
}

/** The source of the suite. What was not observed is marked GUESS, and what only the user can say, QUESTION. */
export function suiteText(draft: Draft): string {
  const { workflow, outcome, command, kept, builds = [] } = draft;
  const prepare = oneOrMore(unique([builds, draft.services.prepare ?? []].flat()));
  const { standIns, ...services } = { ...draft.services, prepare };
  const lines = [
    ...(command ? [] : [`workflowsPath: ${pathCode(workflow.file)},`]),
    `workflow: ${quoted(workflow.name)},`,
    ...workerLines(draft),
    ...Object.entries(services).flatMap(([key, value]) => (value ? `${key}: ${codeOf(value)},` : [])),
    ...([services.seeds].flat().includes(seedFileOf(workflow))
      ? [comment(`GUESS: the rows in ${seedFileOf(workflow)} are made up. Make them like your real ones.`)]
      : []),
    ...standInLines(standIns, draft.agent?.hosts),
    ...draft.leftOut.map((what) =>
      comment(`QUESTION: does the saga need ${what}? It failed, and is left out.`),
    ),
    ...inputLines(draft),
    ...(draft.freshData
      ? [
          comment('The saga changes a row that was there before it, which each trial needs as it was.'),
          'freshData: true,',
        ]
      : []),
    ...entityLines(draft.entity),
    ...agentLines(draft.agent),
    ...outcomeLines(outcome),
    ...stepLines(draft.pairing, !draft.neverCompletes),
    ...stubLines(draft),
    ...(draft.twoSagas ?? []),
    ...faultLines(draft.serviceFaults ?? [], [
      'start-duplicate',
      ...(draft.interacts ? ['message-duplicate'] : []),
    ]),
  ];
  if (!command)
    lines.push(
      comment('Searches in virtual time, and has real Temporal confirm what it finds.'),
      "engine: 'simulated',",
    );
  const usesHere = lines.some((line) => line.startsWith('worker:') && line.includes('here('));
  const folder = isEsModule(resolve('x.ts')) ? 'import.meta.dirname' : '__dirname';
  const { imports, opening, closing } = suiteFrame();
  const own = kept?.statements ?? [];
  const unlessKept = (name: string, line: string): string[] =>
    own.some((statement) => new RegExp(`^(import [^;]*|const )\\b${name}\\b`).test(statement)) ? [] : [line];
  const paragraphs = [
    [
      ...(usesHere ? unlessKept('join', "import { join } from 'node:path';") : []),
      ...imports.flatMap((line) => unlessKept('defineSuite', line)),
    ],
    own,
    usesHere ? unlessKept('here', `const here = (file: string) => join(${folder}, file);`) : [],
    [
      opening,
      ...lines.flatMap((line) => wrapped(`  ${line}`)),
      ...Object.values(kept?.functions ?? {}).map((code) => `  ${code},`),
      `${closing}\n`,
    ],
  ];
  return paragraphs.flatMap((each) => (each.length > 0 ? each.join('\n') : [])).join('\n\n');
}
