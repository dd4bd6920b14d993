import { relative, resolve } from 'node:path';
import ts from 'typescript';
import { isRecord } from '../core/garbage.js';
import { parseJson } from '../core/parse-json.js';
import { codeOf, quoted } from './code-text.js';
import { examplesIn, type Examples } from './examples.js';
import { descendants, type Project } from './project.js';
import { complete, evaluate, isOptional } from './values.js';

interface Input {
  /** The workflow's parameters by name, each with a value. */
  args: [name: string, value: unknown][];
  /** The file that has the sample, if the values are not all from the types. */
  sampleFrom?: string;
}

export interface FoundWorkflow extends Input {
  name: string;
  /** The module that a worker bundles. */
  file: string;
  /** A test's sample may be meant to fail, which only running it shows. */
  otherInputs?: Input[];
  /** A statement for each signal and update that it seems to wait for. */
  messages: string[];
  /** What its activities returned, if the sample is a history. */
  results?: Record<string, unknown>;
  /** The names in its code. */
  words: Set<string>;
  /** How much its code looks like a saga's. */
  score: number;
}

const MOST_SAMPLES = 3;
const STARTS = /^(start|execute|signalWithStart|startWorkflow|executeWorkflow)$/;
export const SAGA_WORDS = /compensat|rollback|undo|saga|refund|cancel|release|revert|catch/gi;
export const REFUSALS = /cancel|reject|abort|deny|decline|stop|pause|fail|terminate/i;

const calledName = ({ expression }: ts.CallExpression): string =>
  (ts.isPropertyAccessExpression(expression) ? expression.name : expression).getText();

type Sample = { values: unknown[]; file: string };

function fromStarters(project: Project, name: string, symbol: ts.Symbol): Sample[] {
  return project.nodes(ts.isCallExpression).flatMap((call) => {
    const [target, options] = call.arguments;
    if (
      !target ||
      !STARTS.test(calledName(call)) ||
      (project.symbolAt(target) !== symbol && evaluate(project, target) !== name)
    )
      return [];
    const given = evaluate(project, options);
    return {
      values: [(isRecord(given) ? given.args : given) ?? []].flat(),
      file: relative('', call.getSourceFile().fileName),
    };
  });
}

/** An object in the code or in a JSON file that has the type's fields, and no others. */
function fromLookalikes(project: Project, type: ts.Type): Sample[] {
  const fields = type.flags & ts.TypeFlags.Object ? type.getProperties() : [];
  const needed = fields.filter((field) => !isOptional(field)).map(({ name }) => name);
  const fits = (keys: string[]): boolean =>
    keys.length > 1 &&
    needed.every((name) => keys.includes(name)) &&
    keys.every((key) => fields.some(({ name }) => name === key));
  const inFiles = [...project.texts].flatMap(([file, text]) => {
    const data = file.endsWith('.json') ? parseJson(text) : undefined;
    return isRecord(data) && fits(Object.keys(data)) ? { values: [data], file } : [];
  });
  const inCode = project
    .nodes(ts.isObjectLiteralExpression)
    .filter(({ properties }) => fits(properties.map(({ name }) => name?.getText() ?? '')))
    .map((node) => ({
      values: [evaluate(project, node)],
      file: relative('', node.getSourceFile().fileName),
    }));
  return [...inCode, ...inFiles];
}

/** How much of a sample is written out. One that is meant to fail comes last. */
function worth({ values, file }: Sample): number {
  const text = JSON.stringify(values);
  const known = values
    .flatMap((each) => (isRecord(each) ? Object.values(each) : [each]))
    .filter((each) => each !== undefined);
  return /fail\w*":true|"[^":]*(fail|invalid|error|declin)[^":]*"[,}\]]/i.test(text) ||
    /fail|invalid|error/i.test(file)
    ? 0.5
    : known.length;
}

/** A statement of `interact`. An update that is refused should not keep the later messages back. */
export function messageCode(kind: 'signal' | 'executeUpdate', name: string, args: unknown[]): string {
  return kind === 'signal'
    ? `await workflow.signal(${[name, ...args].map((each) => codeOf(each)).join(', ')});`
    : `await workflow.executeUpdate(${quoted(name)}, ${codeOf({ args })}).catch(() => {});`;
}

function messagesOf(project: Project, declaration: ts.Node): string[] {
  const { checker } = project;
  if (!/\bcondition\(|Trigger/.test(declaration.getText())) return [];
  return descendants(declaration, ts.isCallExpression).flatMap((call) => {
    const [given] = call.arguments;
    if (calledName(call) !== 'setHandler' || !given) return [];
    const definition =
      (project.symbolAt(given)?.valueDeclaration as ts.VariableDeclaration | undefined)?.initializer ?? given;
    const kind =
      ts.isCallExpression(definition) && /^define(Signal|Update)$/.exec(calledName(definition))?.[1];
    const name = kind && evaluate(project, definition.arguments[0]);
    if (typeof name !== 'string' || REFUSALS.test(name)) return [];
    const tuple = (definition as ts.CallExpression).typeArguments?.find(ts.isTupleTypeNode);
    const types = tuple
      ? checker.getTypeArguments(checker.getTypeFromTypeNode(tuple) as ts.TypeReference)
      : [];
    const args = types.map((type) => complete(checker, type, name));
    return messageCode(kind === 'Signal' ? 'signal' : 'executeUpdate', name, args);
  });
}

function describe(
  project: Project,
  file: string,
  exported: ts.Symbol,
  examples: Examples,
): FoundWorkflow | [] {
  const { checker } = project;
  const symbol = project.original(exported);
  const declaration = symbol.valueDeclaration;
  const type = checker.getTypeOfSymbol(symbol);
  const [signature] = type.getCallSignatures();
  // A wrapper whose types cannot be found still makes a workflow.
  const wrapped =
    type.flags & ts.TypeFlags.Any && /=\s*\w+\([^]*\basync\b/.test(declaration?.getText() ?? '');
  const returns = signature && checker.typeToString(signature.getReturnType());
  if (
    !declaration ||
    !(wrapped || /^(Promise|any)/.test(returns ?? '')) ||
    /Workflow\w*Interceptors/.test(returns ?? '')
  )
    return [];

  const parameters = (signature?.parameters ?? []).flatMap((parameter) => {
    const node = parameter.valueDeclaration as ts.ParameterDeclaration | undefined;
    const whole = checker.getTypeOfSymbol(parameter);
    const isRest = node?.dotDotDotToken && (checker.isTupleType(whole) || checker.isArrayType(whole));
    const types = isRest ? checker.getTypeArguments(whole as ts.TypeReference) : [whole];
    return types.map((each) => ({
      name: parameter.name,
      type: each,
      optional: Boolean(node?.questionToken ?? node?.initializer),
    }));
  });
  const starters = fromStarters(project, exported.name, symbol);
  const samples = [...starters, ...(parameters[0] ? fromLookalikes(project, parameters[0].type) : [])];
  function inputOf({ values = [], file: sampleFrom }: Partial<Sample>): Input {
    const used = parameters.filter(
      ({ optional }, index) => !optional || index === 0 || values[index] !== undefined,
    );
    const typed = used.map(({ name, type }, index): Input['args'][number] => [
      name,
      complete(checker, type, name, values[index], { examples }),
    ]);
    // A wrapper's type may not say how many there are.
    const rest = values.slice(used.length).map((value): Input['args'][number] => ['input', value]);
    return { args: [...typed, ...rest], sampleFrom };
  }
  const [input = inputOf({}), ...otherInputs] = samples
    .filter((each) => worth(each) > 0)
    .sort((a, b) => worth(b) - worth(a))
    .slice(0, MOST_SAMPLES)
    .map(inputOf);
  return {
    ...{ name: exported.name, file, ...input, otherInputs },
    messages: messagesOf(project, declaration),
    words: new Set(descendants(declaration, ts.isIdentifier).map(({ text }) => text)),
    score:
      (declaration.getText().match(SAGA_WORDS)?.length ?? 0) +
      3 * Math.min(1, starters.length) +
      Number(/workflow|saga/i.test(exported.name)),
  };
}

/** The workflows that these modules export, the most saga-like first. */
export function findWorkflows(project: Project, files: string[]): FoundWorkflow[] {
  const { program, checker } = project;
  const examples = examplesIn(project);
  return files
    .flatMap((file) => {
      const source = program.getSourceFile(resolve(file));
      const module =
        source && (checker.getSymbolAtLocation(source) ?? (source as { symbol?: ts.Symbol }).symbol);
      return module
        ? checker.getExportsOfModule(module).flatMap((each) => describe(project, file, each, examples))
        : [];
    })
    .sort((a, b) => b.score - a.score);
}
