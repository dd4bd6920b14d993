import { hash } from 'node:crypto';
import { UsageError } from '../../core/errors.js';
import type { History } from '../../core/history.js';
import { nearest } from '../../core/nearest.js';
import { planSchema, type Plan, type RecordedInput } from '../../core/plan.js';
import { readHistory } from '../../store/read-history.js';
import { suiteFiles, type LoadedSuite } from '../../suite/read-suite.js';
import { loadSuite } from '../load-suite.js';
import { HistoryDecoder } from './history-decoder.js';
import { incidentFaults } from './incident-faults.js';
import { readIncident, startOf, timeOf, type Incident } from './read-incident.js';

export interface IncidentOptions {
  suite?: string;
  /** The suite's input that is to stand in for the history's. */
  input?: string;
  workflowId?: string;
}

export interface IncidentPlans {
  suite: LoadedSuite;
  incident: Incident;
  /** What the suite makes of the history's end, if it has one that can be read. */
  outcome?: string;
  plans: Plan[];
  /** Where the plans differ from the history, beyond the incident's gaps. */
  notes: string[];
  /** A secret in the input was masked. */
  masked: boolean;
}

/** Plans travel in Temporal's payloads, and every trial keeps its own in the report. */
const MOST_PLAN_BYTES = 200_000;

/** The history that began it all. The others have to be of its children or of its later runs. */
function firstOf(files: string[], histories: History[]): History {
  const [first, ...others] = histories.toSorted((a, b) => timeOf(a.events![0]!) - timeOf(b.events![0]!));
  const starts = histories.map(startOf);
  for (const history of others) {
    const {
      parentWorkflowExecution: parent,
      continuedExecutionRunId: continued,
      workflowId,
    } = startOf(history);
    const kin = continued ? workflowId : parent?.workflowId;
    if (kin && starts.some((each) => each !== startOf(history) && each.workflowId === kin)) continue;
    throw new UsageError(
      `${files[histories.indexOf(history)]} is neither a child nor a later run of the workflow in ` +
        `${files[histories.indexOf(first!)]}. Reproduce one workflow at a time.`,
    );
  }
  return first!;
}

async function suiteFor(history: History, file: string, given?: string): Promise<LoadedSuite> {
  const { workflowType, parentWorkflowExecution: parent } = startOf(history);
  const suites: LoadedSuite[] = [];
  for (const source of given === undefined ? suiteFiles(false) : [given])
    suites.push(await loadSuite(source));
  if (suites.length === 0)
    throw new UsageError(
      'A suite has to judge the plan, and there is no *.suite.ts here. Name one with --suite.',
    );

  const fitting = suites.filter(({ definition }) => definition.workflow === workflowType?.name);
  if (fitting.length === 1) return fitting[0]!;
  if (fitting.length > 1)
    throw new UsageError(
      `${fitting.map(({ source }) => source).join(' and ')} run the same workflow. Choose one with --suite.`,
    );
  const theirs = suites.map(({ source, definition }) => `${source} runs "${definition.workflow}"`);
  throw new UsageError(
    `${file} is a history of the workflow "${workflowType?.name}", but ${theirs.join(', and ')}. ` +
      (parent
        ? `It is a child of ${parent.workflowId}, so download that history too and name both files.`
        : 'Name a suite for that workflow with --suite.'),
  );
}

async function inputOf(
  history: History,
  { inputs, source }: LoadedSuite,
  decoder: HistoryDecoder,
  options: IncidentOptions,
): Promise<RecordedInput> {
  const names = Object.keys(inputs);
  if (options.input !== undefined) {
    if (names.includes(options.input)) return { like: options.input };
    throw new UsageError(`${source} has no input "${options.input}".${nearest(options.input, names)}`);
  }
  const like = names.find((name) => (inputs[name]!.outcome ?? 'completed') === 'completed') ?? names[0]!;
  const instead = `use the suite's own input in its place, with --input ${like}`;
  const { input, workflowId } = startOf(history);
  const args = await decoder.args(input?.payloads).catch((cause: unknown) => {
    throw new UsageError(
      `${source} cannot decode the history's input. Give the suite your worker's converter and codecs ` +
        `in worker.dataConverter, or ${instead}. The decoder said`,
      { cause },
    );
  });
  if (JSON.stringify(args).length > MOST_PLAN_BYTES)
    throw new UsageError(
      `The history's input is over ${MOST_PLAN_BYTES / 1000} kB, too large for a plan. You can ${instead}.`,
    );
  return { like, workflowId: options.workflowId ?? (workflowId || undefined), args };
}

/** The plans that repeat what the histories show, and the suite that is to judge them. */
export async function incidentPlans(files: string[], options: IncidentOptions): Promise<IncidentPlans> {
  const histories = files.map(readHistory);
  const first = firstOf(files, histories);
  const suite = await suiteFor(first, files[histories.indexOf(first)]!, options.suite);
  const { definition } = suite;
  const decoder = new HistoryDecoder(definition.worker?.dataConverter);
  const recorded = await inputOf(first, suite, decoder, options);
  const incident = readIncident(histories);
  const { readings, notes } = await incidentFaults(incident, definition.steps ?? {}, decoder);

  // The name keeps the trials of two histories apart, as their ids have neither input nor messages in them.
  const input = `history-${hash('sha256', JSON.stringify([recorded, readings])).slice(0, 8)}`;
  const plans = readings.map((faults) =>
    planSchema.parse(JSON.parse(JSON.stringify({ input, faults, recorded }))),
  );
  const outcome =
    incident.closing &&
    (await decoder
      .ending(incident.closing)
      .then((ending) => {
        if (typeof ending === 'string') return ending;
        // Without the suite's `outcome`, a workflow that returned may or may not have gone through.
        return definition.outcome?.(ending) ?? (ending.error ? 'compensated' : undefined);
      })
      .catch(
        () =>
          void notes.push("The suite could not read the workflow's result, so outcomes are not compared."),
      ));
  if (!incident.closing)
    notes.push('The history stops before the workflow ends. The trial runs on to the end.');
  return { suite, incident, outcome, plans, notes, masked: decoder.masked };
}
