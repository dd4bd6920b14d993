import { plural } from '../core/printable.js';
import type { Question } from '../core/question.js';

const MOST_SEEN = 8;

export interface QuestionRow {
  key: 'seen' | 'answer' | 'source' | 'breaks' | 'trials' | 'accepted' | 'new' | 'id' | 'replay' | 'accept';
  label: string;
  /** Never empty. A line of the suite stands by itself, so that it can be pasted. */
  lines: string[];
}

export function questionHeading({ suite, text }: Question): string {
  return `${suite}: ${text}`;
}

function apart(advice: string, { answers }: Question): string[] {
  const line = answers.find((answer) => advice.endsWith(answer));
  return line ? [advice.slice(0, -line.length).trimEnd(), line] : [advice];
}

/** What every reporter says of a question, under its heading. */
export function questionText(question: Question): QuestionRow[] {
  const row = (key: QuestionRow['key'], label: string, ...lines: (string | undefined)[]): QuestionRow => ({
    key,
    label,
    lines: lines.filter((line): line is string => Boolean(line)),
  });
  const seen = [...new Set(question.seen)];
  const more = seen.length > MOST_SEEN ? `And ${seen.length - MOST_SEEN} more, in report.json.` : undefined;
  return [
    row('seen', 'Seen', ...seen.slice(0, MOST_SEEN), more),
    row('answer', 'If so', ...apart(question.ifSo, question)),
    row('answer', 'If not', ...apart(question.ifNot, question)),
    row('source', 'Where', question.source),
    row('breaks', 'Rules unproven', question.invariants.join(', ')),
    row('trials', 'Seen in', `${plural(question.trials.length, 'trial')}.`),
    row('accepted', 'Accepted', question.accepted),
    row('new', 'What is new', question.notAccepted),
    row('id', 'Question id', question.id),
    row('replay', 'Run it again', question.replay),
    row('accept', 'Or accept it', question.accepted ? undefined : question.accept),
  ].filter(({ lines }) => lines.length > 0);
}

/** The whole of it for a place that has no columns. */
export function questionAsLines(question: Question): string[] {
  return questionText(question).flatMap(({ label, lines }) =>
    lines.length === 1 ? `${label}: ${lines[0]}` : [`${label}:`, ...lines.map((line) => `  ${line}`)],
  );
}
