import { posix } from 'node:path';
import { groupBy } from '../../core/group-by.js';
import type { Code, Language, Source } from './language.js';
import { childrenOf, inside, lastName, literal, nameOf, part, STRINGS, type Node } from './syntax.js';

export class ParsedCode implements Code {
  readonly sources: Source[];
  private readonly byTree: Map<object, Source>;
  private readonly declared: Map<string, Node[]>;
  private readonly used = new Map<Source, Source[]>();

  constructor(
    readonly language: Language,
    texts: [path: string, text: string][],
  ) {
    this.sources = texts.map(([path, text]) => {
      const root = language.parse(text);
      return { path, folder: posix.dirname(path), root, imports: language.imports(root) };
    });
    this.byTree = new Map(this.sources.map((source) => [source.root.tree, source]));
    this.declared = groupBy(
      this.sources.flatMap(({ root }) => language.declarations(root)),
      nameOf,
    );
  }

  sourceOf(node: Node): Source {
    return this.byTree.get(node.tree)!;
  }

  readonly usesSdk = ({ imports }: Source): boolean =>
    imports.some((name) => name.startsWith(this.language.sdk));

  reach(entries: Source[]): Source[] {
    const reached = new Set(entries);
    for (const source of reached) for (const next of this.uses(source)) reached.add(next);
    return [...reached];
  }

  declaration(reference: Node, name = lastName(reference)): Node | undefined {
    const from = this.sourceOf(reference);
    const qualifier = reference.text.split('.').at(-2);
    const nearness = (node: Node): number => {
      const source = this.sourceOf(node);
      const owners = [...source.path.split(/[/.]/).slice(-3), nameOf(ownerOf(node))];
      const signs = [
        qualifier !== undefined && owners.includes(qualifier),
        source === from,
        source.folder === from.folder,
        this.uses(from).includes(source),
      ];
      return signs.reduce((sum, sign) => 2 * sum + Number(sign), 0);
    };
    return this.declared.get(name)?.toSorted((a, b) => nearness(b) - nearness(a))[0];
  }

  value(node: Node | undefined): string | number | undefined {
    if (!node || !/^(identifier|attribute|selector_expression|field_access)$/.test(node.type))
      return literal(node);
    const constant = this.declaration(node);
    const given = part(constant, 'value') ?? part(constant, 'right');
    return literal(given?.type === 'expression_list' ? childrenOf(given)[0] : given);
  }

  text(node: Node | undefined): string | undefined {
    return this.value(node)?.toString();
  }

  private uses(source: Source): Source[] {
    if (!this.used.has(source)) this.used.set(source, this.language.uses(source, this));
    return this.used.get(source)!;
  }
}

/** The class that has a constant. */
function ownerOf({ parent }: Node): Node | undefined {
  return parent && !/^(class|interface)_de/.test(parent.type) ? ownerOf(parent) : (parent ?? undefined);
}

export const imported = ({ sources }: Code, module: RegExp): boolean =>
  sources.some(({ imports }) => imports.some((name) => module.test(name)));

export const stringsIn = ({ sources }: Code): string[] =>
  sources.flatMap(({ root }) => inside(root, ...STRINGS)).map((node) => String(literal(node) ?? node.text));
