// Tree-sitter's syntax trees, and the things that all three languages have in them.
import { readFile } from 'node:fs/promises';
import { Language, Parser, type Node } from 'web-tree-sitter';

export type { Node };

export async function parserFor(name: string): Promise<(text: string) => Node> {
  await Parser.init();
  const file = new URL(`../../../grammars/${name}/tree-sitter-${name}.wasm`, import.meta.url);
  const grammar = await Language.load(await readFile(file));
  const parser = new Parser().setLanguage(grammar);
  return (text) => parser.parse(text)!.rootNode;
}

export const part = (node: Node | undefined, name: string): Node | undefined =>
  node?.childForFieldName(name) ?? undefined;

/** Without comments. */
export const childrenOf = (node: Node | undefined, ...types: string[]): Node[] =>
  (node?.namedChildren ?? []).filter(({ type, isExtra }) => !isExtra && (!types[0] || types.includes(type)));

export const inside = (node: Node | undefined, ...types: string[]): Node[] =>
  node?.descendantsOfType(types) ?? [];

export function enclosing({ parent }: Node, ...types: string[]): Node | undefined {
  return parent && !types.includes(parent.type) ? enclosing(parent, ...types) : (parent ?? undefined);
}

/** The `c` of `a.b.c`. */
export const lastName = (node: Node | undefined): string => node?.text.split('.').at(-1)!.trim() ?? '';

export const nameOf = (declaration: Node | undefined): string =>
  (part(declaration, 'name') ?? part(declaration, 'left'))?.text ?? '';

export const STRINGS = ['string', 'interpreted_string_literal', 'raw_string_literal', 'string_literal'];

/** The value of a number, or of a string with nothing interpolated. */
export function literal(node: Node | undefined): string | number | undefined {
  if (!node) return undefined;
  if (/^(integer|float|(int|float|decimal_integer|decimal_floating_point)_literal)$/.test(node.type))
    return parseFloat(node.text.replaceAll('_', ''));
  if (!STRINGS.includes(node.type) || childrenOf(node, 'interpolation').length > 0) return undefined;
  return childrenOf(node)
    .flatMap(({ type, text }) => (/_(start|end)$/.test(type) ? [] : text))
    .join('');
}

export interface Call {
  node: Node;
  /** All that stands before the arguments, and the last name in that. */
  callee: string;
  name: string;
  args: Node[];
}

export function asCall(node: Node): Call {
  const list = part(node, 'arguments');
  const callee = node.text.slice(0, list && list.startIndex - node.startIndex);
  return { node, callee, name: callee.split('.').at(-1)!.trim(), args: childrenOf(list) };
}

export const callsIn = (node: Node): Call[] =>
  inside(node, 'call', 'call_expression', 'method_invocation').map(asCall);

/** The two sides of each keyword argument, annotation's element, and field of a literal. */
export function pairsIn(node: Node | undefined): [name: string, value: Node][] {
  const bare = (side: Node): Node => (side.type === 'literal_element' ? side.firstNamedChild! : side);
  return inside(node, 'keyword_argument', 'pair', 'keyed_element', 'element_value_pair').flatMap((pair) => {
    const [key, value] = childrenOf(pair).map(bare);
    return key && value ? [[String(literal(key) ?? key.text), value]] : [];
  });
}

export const optionOf = (node: Node | undefined, name: string): Node | undefined =>
  pairsIn(node).find(([key]) => key === name)?.[1];

/** Each thing that is tested for equality, or switched on, with what it is compared to. */
export function comparisonsIn(node: Node): [subject: Node, value: Node][] {
  const tests = inside(node, 'comparison_operator', 'binary_expression')
    .filter((test) => /^[=!]=$/.test(test.child(1)?.text ?? ''))
    .map((test) => childrenOf(test));
  const cases = inside(node, 'expression_case').map((each) => [
    part(each.parent!, 'value'),
    part(each, 'value')?.firstNamedChild,
  ]);
  return [...tests, ...cases].flatMap(([subject, value]) => (subject && value ? [[subject, value]] : []));
}
