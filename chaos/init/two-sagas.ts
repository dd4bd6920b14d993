// Proposes two sagas on the same data, where an input names something that is not the saga's own.
import ts from 'typescript';
import { entriesOf, type Journal } from '../core/journal.js';
import { inWords } from '../core/printable.js';
import { unique } from '../core/unique.js';
import { shortHash } from '../protocols/http/write-identity.js';
import { comment } from './code-text.js';
import { descendants } from './project.js';
import { isId } from './values.js';

export interface Inputs {
  /** The code of the arguments. */
  input: string;
  workflow: { args: [name: string, value: unknown][] };
  /** The saga was seen to change a row that was there before it. */
  freshData?: boolean;
}

/** The fields that are the same in every trial, with their values. */
function constantsIn({ input, workflow }: Inputs): [name: string, value: string][] {
  const file = ts.createSourceFile('input.ts', input, ts.ScriptTarget.Latest, true);
  const [list] = descendants(file, ts.isArrayLiteralExpression);
  const fields = [
    ...(list?.elements ?? []).map((each, index) => [workflow.args[index]?.[0] ?? '', each] as const),
    ...descendants(file, ts.isPropertyAssignment).map(
      ({ name, initializer }) => [name.getText(), initializer] as const,
    ),
  ];
  return fields.flatMap(([name, value]) =>
    ts.isStringLiteralLike(value) || ts.isNumericLiteral(value) ? [[name, value.text]] : [],
  );
}

/** It is turned on only where a write was seen to reach the shared thing, as two sagas make a search much longer. */
export function twoSagaLines(draft: Inputs, clean: Pick<Journal, 'entries'>): string[] {
  // With no id of its own, a second saga would be the first one over again.
  if (!/\btrial\b/.test(draft.input)) return [];
  const sent = new Set(entriesOf(clean, 'exchange').flatMap(({ write }) => write?.mentions ?? []));
  const constants = constantsIn(draft);
  const written = constants.filter(([, value]) => sent.has(shortHash(value)));
  const named = constants.filter(([name]) => isId(name) || /sku$/i.test(name));
  const isSeen = written.length > 0 || draft.freshData === true;
  const names = inWords(unique((written.length > 0 ? written : named).map(([name]) => name)));
  if (!names) return [];
  const line = "together: [['default', 'default']],";
  return isSeen
    ? [
        comment(`The saga writes to what ${names} names, which other sagas share. So two run side by side.`),
        comment('To judge that data, say what has to hold of it under `invariants`.'),
        line,
      ]
    : [comment(`If two sagas can work on the same ${names} at once, turn this on.`), comment(line)];
}
