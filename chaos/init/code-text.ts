// Writes data as source code.
import ts from 'typescript';
import { isRecord } from '../core/garbage.js';
import { printable } from '../core/printable.js';
import { descendants } from './project.js';

export function quoted(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

export const comment = (text: string): string => `// ${printable(text).trim()}`;

export const keyText = (name: string): string => (/^[a-z_$][\w$]*$/i.test(name) ? name : quoted(name));

/** JavaScript for the data. `own` may give the code for a field. */
export function codeOf(
  value: unknown,
  name = '',
  own?: (name: string, value: unknown) => string | undefined,
): string {
  if (Array.isArray(value)) return `[${value.map((each) => codeOf(each, name, own)).join(', ')}]`;
  if (!isRecord(value))
    return own?.(name, value) ?? (typeof value === 'string' ? quoted(value) : String(value));
  const fields = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{ ${fields.map(([key, each]) => `${keyText(key)}: ${codeOf(each, key, own)}`).join(', ')} }`;
}

const WIDEST = 100;

function wrappedList(line: string, file: ts.SourceFile, indent: string): string[] {
  const [list] = descendants(file, ts.isArrayLiteralExpression);
  if (!list || list.elements.length < 2) return [line];
  return [
    line.slice(0, list.getStart() - 1),
    ...list.elements.map((each) => `${indent}  ${each.getText()},`),
    indent + line.slice(list.getEnd() - 3),
  ];
}

/** Breaks the first object of a line that is too long into one field a line, and so on. */
export function wrapped(line: string): string[] {
  const file = ts.createSourceFile('line.ts', `({${line}})`, ts.ScriptTarget.Latest, true);
  const object = descendants(file, ts.isObjectLiteralExpression)[1];
  if (line.length <= WIDEST) return [line];
  const indent = /^ */.exec(line)![0];
  if (!object) return wrappedList(line, file, indent);
  const list = object.parent;
  if (
    ts.isArrayLiteralExpression(list) &&
    list.elements.length > 1 &&
    list.elements.every(ts.isObjectLiteralExpression)
  )
    return [
      line.slice(0, list.getStart() - 1),
      ...list.elements.flatMap((each) =>
        wrapped(`${indent}  _: ${each.getText()},`).map((part) => part.replace(/^( *)_: /, '$1')),
      ),
      indent + line.slice(list.getEnd() - 3),
    ];
  return [
    line.slice(0, object.getStart() - 1),
    ...object.properties.flatMap((field) => wrapped(`${indent}  ${field.getText()},`)),
    indent + line.slice(object.getEnd() - 3),
  ];
}
