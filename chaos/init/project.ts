import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import ts from 'typescript';
import { nearestTsconfig } from '../suite/find-module.js';
import { libraryTexts } from './libraries.js';
import { manifestIn, readText } from './package.js';

const SKIPPED = ['**/{node_modules,site-packages,dist,build,coverage}/**', '**/*.{d,suite}.*'];
const MOST_BYTES = 300_000;

const isTest = (file: string): boolean => /(^|\/)(tests?|__tests__|mocha|e2e)\/|\.(test|spec)\./.test(file);

const sourcesIn = (folder: string): string[] =>
  globSync('**/*.{ts,mts,cts,js,mjs,cjs,json}', { cwd: folder, ignore: SKIPPED })
    .filter((file) => statSync(resolve(folder, file)).size < MOST_BYTES)
    .sort();

function compilerOptions(): ts.CompilerOptions {
  const given = nearestTsconfig(resolve('x'))?.config.compilerOptions ?? {};
  return {
    ...ts.convertCompilerOptionsFromJson(given, resolve('.')).options,
    ...{ allowJs: true, noEmit: true, strict: true, types: [], pathsBasePath: resolve('.') },
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
}

/** The files of the project in the current folder. Reading it runs none of its code. */
export class Project {
  /** By their paths from the project's folder. */
  readonly texts = new Map<string, string>();
  readonly manifest = manifestIn('.');
  private made?: ts.Program;
  private allCode?: string;
  private readonly outside = new Set<string>();

  constructor() {
    for (const file of sourcesIn('.')) this.texts.set(file, readText(file));
    // What the compiler has written beside the source would be found twice.
    for (const file of this.texts.keys())
      if (file.startsWith('lib/') && this.texts.has(file.replace(/^lib/, 'src').replace(/js$/, 'ts')))
        this.texts.delete(file);
  }

  /** The files of code, other than tests, that have this text. */
  filesWith(pattern: RegExp): string[] {
    return [...this.texts].flatMap(([file, text]) =>
      !file.endsWith('.json') && !isTest(file) && pattern.test(text) ? file : [],
    );
  }

  /** Has the program read a file that is not the project's own, such as one of another package in its workspace. */
  include(file: string): void {
    if (this.program.getSourceFile(resolve(file))) return;
    this.outside.add(resolve(file));
    this.made = undefined;
  }

  /** All of its code but the tests, with what it takes from the rest of its workspace. */
  get code(): string {
    const isCode = (file: string): boolean => !file.endsWith('.json') && !isTest(file);
    if (this.allCode !== undefined) return this.allCode;
    const own = new Map([...this.texts].filter(([file]) => isCode(file)));
    const libraries = libraryTexts(own, compilerOptions(), (folder) => sourcesIn(folder).filter(isCode));
    return (this.allCode = [...own.values(), ...libraries.values()].join('\n'));
  }

  get program(): ts.Program {
    const roots = [...this.texts].filter(
      ([file, text]) => !file.endsWith('.json') && /temporal|workflow/i.test(file + text),
    );
    const files = [...roots.map(([file]) => resolve(file)), ...this.outside];
    return (this.made ??= ts.createProgram(files, compilerOptions()));
  }

  get checker(): ts.TypeChecker {
    return this.program.getTypeChecker();
  }

  /** Those of the project's own files, with those of tests last. */
  nodes<T extends ts.Node>(is: (node: ts.Node) => node is T): T[] {
    const own = this.program
      .getSourceFiles()
      .filter(({ fileName }) => this.texts.has(relative('', fileName)));
    const rank = ({ fileName }: ts.SourceFile): number => Number(isTest(relative('', fileName)));
    return own.sort((a, b) => rank(a) - rank(b)).flatMap((file) => descendants(file, is));
  }

  /** What a name stands for, through any imports. */
  symbolAt(node: ts.Node): ts.Symbol | undefined {
    const { checker } = this;
    const symbol = ts.isShorthandPropertyAssignment(node.parent)
      ? checker.getShorthandAssignmentValueSymbol(node.parent)
      : checker.getSymbolAtLocation(node);
    return symbol && this.original(symbol);
  }

  original(symbol: ts.Symbol): ts.Symbol {
    return symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }
}

export function descendants<T extends ts.Node>(root: ts.Node, is: (node: ts.Node) => node is T): T[] {
  const found: T[] = [];
  const visit = (node: ts.Node): void => void (is(node) && found.push(node), ts.forEachChild(node, visit));
  visit(root);
  return found;
}
