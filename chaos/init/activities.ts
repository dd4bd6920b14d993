// The activities that a project's workflows call, as their types have them.
import { relative } from 'node:path';
import ts from 'typescript';
import { failedField } from './names.js';
import { descendants, type Project } from './project.js';
import { complete, evaluate } from './values.js';

/** For an activity whose type is not known. */
export const ANY_RESULT = { id: 'example', success: true };

/** What its last `return` of a success has written out. */
function returned(project: Project, { valueDeclaration }: ts.Symbol): unknown {
  const statements = valueDeclaration ? descendants(valueDeclaration, ts.isReturnStatement) : [];
  return statements
    .map(({ expression }) => evaluate(project, expression))
    .findLast((value) => value && !failedField(value));
}

function resultOf(project: Project, activity: ts.Symbol): unknown {
  const { checker } = project;
  const [signature] = checker.getTypeOfSymbol(activity).getCallSignatures();
  const type = signature && checker.getAwaitedType(signature.getReturnType());
  if (type && type.flags & ts.TypeFlags.VoidLike) return null;
  const sample = returned(project, project.original(activity));
  if (!type || type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown)) return sample ?? ANY_RESULT;
  return complete(checker, type, activity.name, sample, { result: true });
}

/** The names that are taken from a proxy whose type says nothing. */
function namesUsed({ parent }: ts.CallExpression): string[] {
  if (!ts.isVariableDeclaration(parent)) return [];
  if (ts.isObjectBindingPattern(parent.name))
    return parent.name.elements.map(({ propertyName, name }) => (propertyName ?? name).getText());
  return descendants(parent.getSourceFile(), ts.isPropertyAccessExpression).flatMap(({ expression, name }) =>
    expression.getText() === parent.name.getText() ? name.text : [],
  );
}

/** Each activity that workflow code names, with a result that would let the saga go on. */
export function activityResults(project: Project): Record<string, unknown> {
  const { checker } = project;
  const files = project.filesWith(/@temporalio\/workflow/);
  const words = new Set(
    [...files, ...project.filesWith(/./).filter((file) => /workflow|saga/i.test(file))].flatMap(
      (file) => project.texts.get(file)!.match(/\w+/g) ?? [],
    ),
  );
  const proxies = project
    .nodes(ts.isCallExpression)
    .filter(({ expression }) => /\bproxy(Local)?Activities$/.test(expression.getText()))
    .filter((call) => files.includes(relative('', call.getSourceFile().fileName)));
  return Object.fromEntries(
    proxies.flatMap((call) => {
      const [given] = call.typeArguments ?? [];
      const holder = !given && ts.isVariableDeclaration(call.parent) ? call.parent.type : given;
      const typed = holder ? checker.getTypeFromTypeNode(holder).getProperties() : [];
      const called = typed.filter(
        (each) => words.has(each.name) && checker.getTypeOfSymbol(each).getCallSignatures().length > 0,
      );
      return [
        ...namesUsed(call).map((name) => [name, ANY_RESULT] as const),
        ...called.map((each) => [each.name, resultOf(project, each)] as const),
      ].filter(([name]) => name !== 'executeWithOptions');
    }),
  );
}
