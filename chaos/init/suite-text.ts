import { relative } from 'node:path';
import type { Discovery } from './discover.js';
import { guessSteps } from './guess-steps.js';

function quoted(text: string | null): string {
  return text === null ? 'null' : `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}

/** The source of a suite for what was discovered, with each guess marked. */
export function suiteText(found: Discovery, folder: string): string {
  const { workflow, parameters, otherWorkflows, activitiesFile, factory } = found;
  const { steps, reads, unpaired } = guessSteps(found.activities);
  const path = (file: string): string => `./${relative(folder, file)}`;
  const from = activitiesFile && quoted(path(activitiesFile).replace(/ts$/, 'js'));

  const lines = [
    "import { defineSuite } from 'saga-chaos/harness';",
    from && (factory ? `import { ${factory.name} } from ${from};` : `import * as activities from ${from};`),
    '',
    'export default defineSuite({',
    `  workflowsPath: ${quoted(path(found.workflowsFile))},`,
    otherWorkflows.length > 0 && `  // GUESS: this file also exports ${otherWorkflows.join(', ')}.`,
    `  workflow: ${quoted(workflow)},`,
    !from && '  // GUESS: no activities were found. Import them, and put them here.',
    factory?.parameters &&
      `  // GUESS: pass what your worker passes for (${factory.parameters}). This may be async.`,
    !from ? '  activities: {},' : factory ? `  activities: () => ${factory.name}(),` : '  activities,',
    parameters && `  // GUESS: the arguments for (${parameters}). \`trial\` is unique: make ids from it.`,
    parameters
      ? `  input: (trial) => [${/^\w+: string\b/.test(parameters) ? 'trial' : '{ id: trial }'}],`
      : '  input: () => [],',
    '  // GUESS: a workflow that fails claims to have undone its steps.',
    "  outcome: ({ error }) => (error ? 'compensated' : 'completed'),",
    '  // GUESS: paired by name. Each step has the activity that undoes it, or null if none does.',
    unpaired.length > 0 && `  // GUESS: no step was found for ${unpaired.join(', ')}.`,
    '  steps: {',
    ...Object.entries(steps).map(([step, undo]) => `    ${step}: ${quoted(undo)},`),
    '  },',
    reads.length > 0 &&
      `  // GUESS: by their names, these change nothing.\n  reads: [${reads.map(quoted).join(', ')}],`,
    '});',
  ];
  return `${lines.filter((line, index) => line || index === 2).join('\n')}\n`;
}
