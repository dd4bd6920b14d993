// Makes sample data from the project's expressions and types, without running anything.
import ts from 'typescript';
import { isRecord } from '../core/garbage.js';
import type { Examples } from './examples.js';
import type { Project } from './project.js';

const DEEPEST = 8;

/** A value that the code makes at run time. A string of that kind takes its place. */
export const MADE_UP = 'example';
export const MADE_UP_ADDRESS = 'customer@example.com';

const GOOD_NEWS = /true|succe|complet|approv|confirm|captur|accept|\b(ok|paid|done|reserved)\b/i;
const BAD_NEWS =
  /false|fail|error|fraud|block|declin|reject|cancel|duplicate|already|invalid|risk|review|timeout/i;

const STRINGS: [RegExp, string][] = [
  [/mail/i, MADE_UP_ADDRESS],
  [/url$/i, 'https://example.com/'],
  [/currency/i, 'USD'],
  [/country/i, 'US'],
  [/phone/i, '+15555550100'],
  [/date$|At$|time(stamp)?$|check(in|out)/i, '2030-01-15T12:00:00.000Z'],
];

/** The value of an expression, as far as that is written out. `undefined` stands for what is not. */
export function evaluate(project: Project, node: ts.Node | undefined, depth = 0): unknown {
  const inner = (next?: ts.Node): unknown =>
    depth > 2 * DEEPEST ? undefined : evaluate(project, next, depth + 1);
  if (!node) return undefined;
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (/^(true|false|null|-[\d.]+)$/.test(node.getText())) return JSON.parse(node.getText());
  if (ts.isArrayLiteralExpression(node)) return node.elements.map(inner);
  if (ts.isTemplateExpression(node)) return node.head.text ? `${node.head.text}1` : undefined;
  if (ts.isAssertionExpression(node) || ts.isSatisfiesExpression(node) || ts.isParenthesizedExpression(node))
    return inner(node.expression);
  if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText()))
    return inner(node.left) ?? inner(node.right);
  if (ts.isObjectLiteralExpression(node)) {
    const parts = node.properties.map((each) =>
      ts.isSpreadAssignment(each)
        ? inner(each.expression)
        : {
            [each.name.getText().replace(/['"]/g, '')]: inner(
              ts.isPropertyAssignment(each) ? each.initializer : each.name,
            ),
          },
    );
    return Object.assign({}, ...parts.filter(isRecord));
  }
  if (!ts.isIdentifier(node) && !ts.isPropertyAccessExpression(node)) return undefined;
  return inner(
    (project.symbolAt(node)?.valueDeclaration as { initializer?: ts.Node } | undefined)?.initializer,
  );
}

export const isOptional = ({ flags }: ts.Symbol): boolean => (flags & ts.SymbolFlags.Optional) !== 0;

/** The member of a union that is likeliest to let a saga go on. */
function happiest(checker: ts.TypeChecker, types: ts.Type[]): ts.Type {
  function rank(type: ts.Type): number {
    const fields = type.flags & ts.TypeFlags.Object ? type.getProperties() : [];
    const literals = [type, ...fields.map((field) => checker.getTypeOfSymbol(field))].filter(
      (each) => each.flags & ts.TypeFlags.Literal,
    );
    const text = literals.map((each) => checker.typeToString(each)).join();
    return Number(GOOD_NEWS.test(text)) - Number(BAD_NEWS.test(text));
  }
  return types.toSorted((a, b) => rank(b) - rank(a))[0]!;
}

interface Hints {
  depth?: number;
  /** It is what an activity returns, where a flag is mostly good news. */
  result?: boolean;
  examples?: Examples;
}

/** The sample, with whatever it lacks filled in from the type. `name` is that of its field or parameter. */
export function complete(
  checker: ts.TypeChecker,
  given: ts.Type,
  name: string,
  sample?: unknown,
  { depth = 0, result, examples }: Hints = {},
): unknown {
  const whole = checker.getNonNullableType(given);
  const type = whole.isUnion() ? happiest(checker, whole.types) : whole;
  const inner = { depth: depth + 1, result, examples };
  if (checker.isArrayType(type)) {
    const [item] = checker.getTypeArguments(type as ts.TypeReference);
    return ((Array.isArray(sample) ? sample : depth < DEEPEST ? [undefined] : []) as unknown[]).map((each) =>
      complete(checker, item!, name, each, inner),
    );
  }
  if (
    type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) &&
    type.symbol?.name !== 'Date' &&
    (sample === undefined || isRecord(sample))
  ) {
    const own = sample ?? {};
    const wanted = depth < DEEPEST && !(sample && whole.isUnion()) ? type.getProperties() : [];
    const filled = wanted.flatMap((field) => {
      const fieldType = checker.getTypeOfSymbol(field);
      const needed =
        fieldType.getCallSignatures().length === 0 &&
        (!isOptional(field) || own[field.name] !== undefined || (field.name in own && isId(field.name)));
      return needed
        ? [[field.name, complete(checker, fieldType, field.name, own[field.name], inner)] as const]
        : [];
    });
    return { ...own, ...Object.fromEntries(filled) };
  }
  if (sample !== undefined) return sample;
  if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
  if (type.flags & ts.TypeFlags.BooleanLike)
    return result ? !BAD_NEWS.test(name) : /approv|accept|confirm|success|^ok$/i.test(name);
  // A lone string is left to become the trial's identity.
  const shown = depth > 0 || isId(name) ? examples?.get(name) : undefined;
  // A large amount may be shown for the sake of its approval, so of numbers only ids are taken.
  if (
    typeof shown === 'number'
      ? type.flags & ts.TypeFlags.Number && isId(name)
      : shown && type.flags & ts.TypeFlags.String
  )
    return shown;
  if (type.flags & ts.TypeFlags.NumberLike) return madeUpNumber(name);
  return madeUpText(type.symbol?.name === 'Date' ? 'date' : name);
}

export function madeUpNumber(name: string): number {
  return /amount|price|total|cost|cents/i.test(name) ? 100 : 1;
}

export function madeUpText(name: string): string {
  return STRINGS.find(([pattern]) => pattern.test(name))?.[1] ?? MADE_UP;
}

export function isId(name: string): boolean {
  return /^(id|ref|reference|uuid)$|[a-z](Id|ID|Ref|Reference)$|_(id|ref|reference)$|idempotency/.test(name);
}
