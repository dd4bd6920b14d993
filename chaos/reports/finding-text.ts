import type { Finding } from '../core/finding.js';
import { plural } from '../core/printable.js';
import { describeInvariant } from './glossary.js';

export interface FindingRow {
  key:
    | 'story'
    | 'order'
    | 'expected'
    | 'observed'
    | 'plan'
    | 'undo'
    | 'why'
    | 'fix'
    | 'source'
    | 'breaks'
    | 'seen'
    | 'accepted'
    | 'new'
    | 'id'
    | 'replay'
    | 'inspect';
  label: string;
  /** Never empty. The lines of `story` are to be numbered. */
  lines: string[];
}

/** These are mostly broken by an activity's own code, while `source` is always a line of the workflow. */
const IN_THE_ACTIVITY = ['once', 'no-leak', 'alive'];
const STARTED_THERE = "The workflow starts the activity there. Look in the activity's own code too.";

export function findingHeading({ suite, title }: Finding): string {
  return `${suite}: ${title}`;
}

function seen({ trials, reproduced }: Finding): string {
  const again = reproduced && ` Run again, this one failed ${reproduced.times} of ${reproduced.of} times.`;
  return `${plural(trials.length, 'trial')}.${again ?? ''}`;
}

/** What every reporter says of a finding, under its heading. */
export function findingText(finding: Finding): FindingRow[] {
  const { story, invariant, alsoBreaks, callers = [] } = finding;
  const row = (key: FindingRow['key'], label: string, ...lines: (string | undefined)[]): FindingRow => ({
    key,
    label,
    lines: lines.filter((line): line is string => Boolean(line)),
  });
  return [
    // There is none if the trial's journal was lost.
    ...(story
      ? [row('story', 'What happened', ...story)]
      : [
          row('plan', 'Faults', ...finding.plan),
          row('expected', 'Expected', finding.expected),
          row('observed', 'Observed', finding.observed),
        ]),
    row('order', 'Clean order', finding.order?.clean.join(' > ')),
    row('order', 'This order', finding.order?.trial.join(' > ')),
    row('undo', 'Missing undo', finding.missingUndos?.join(', ')),
    row('why', 'Why', finding.why),
    row('fix', 'Fix', finding.fix ?? finding.advice),
    row(
      'source',
      'Where',
      finding.source,
      ...callers.map((place) => `called from ${place}`),
      finding.source && IN_THE_ACTIVITY.includes(invariant) ? STARTED_THERE : undefined,
    ),
    row(
      'breaks',
      'Rules broken',
      ...[invariant, ...alsoBreaks].map((name) => `${name}: ${describeInvariant(name)}`),
    ),
    row('seen', 'Seen in', seen(finding)),
    row('accepted', 'Accepted', finding.accepted),
    row('new', 'What is new', finding.notAccepted),
    row('id', 'Finding id', finding.id),
    row('replay', 'Run it again', finding.replay),
    row('inspect', 'Temporal UI', finding.inspect),
  ].filter(({ lines }) => lines.length > 0);
}

/** A row's lines for plain text, in which the steps of the story carry their numbers. */
export function rowLines({ key, lines }: FindingRow): string[] {
  return key === 'story' ? lines.map((line, index) => `${index + 1}. ${line}`) : lines;
}

/** The whole of it for a place that has no columns. */
export function findingAsLines(finding: Finding): string[] {
  return findingText(finding).flatMap((row) =>
    row.lines.length === 1
      ? `${row.label}: ${rowLines(row)[0]}`
      : [`${row.label}:`, ...rowLines(row).map((line) => `  ${line}`)],
  );
}
