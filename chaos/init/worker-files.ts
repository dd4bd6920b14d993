// Where a worker may start, by the project's source. It is for a project whose scripts start none.
import ts from 'typescript';
import { descendants, type Project } from './project.js';

const nameOf = (node: ts.Node): string => (ts.isPropertyAccessExpression(node) ? node.name : node).getText();

/** The files that may start a worker, the likeliest first. */
export function workerFiles(project: Project): string[] {
  const parsed = project.filesWith(/worker|workflow|NestFactory/i).map((file) => {
    const source = ts.createSourceFile(file, project.texts.get(file)!, ts.ScriptTarget.Latest, true);
    const calls = descendants(source, ts.isCallExpression).map(({ expression }) =>
      ts.isPropertyAccessExpression(expression)
        ? `${nameOf(expression.expression)}.${nameOf(expression)}`
        : nameOf(expression),
    );
    const keys = descendants(source, ts.isObjectLiteralElementLike).map(({ name }) => name?.getText());
    const creates = calls.includes('Worker.create');
    return {
      file,
      // A wrapper is given the workflows too.
      makes: creates || keys.includes('workflowsPath') || keys.includes('workflowBundle'),
      // A provider or a module starts nothing by itself, and nor does a script that only bundles or replays.
      isIdle:
        calls.some((name) => /^(Injectable|Module)$/.test(name)) ||
        (!creates && calls.some((name) => /bundleWorkflowCode|runReplayHistor/.test(name))),
      isApplication: calls.some((name) => name.startsWith('NestFactory.create')),
    };
  });
  if (!parsed.some(({ makes }) => makes)) return [];

  const scripts = Object.values(project.manifest.scripts ?? {}).join(' ');
  const rank = (file: string): number =>
    2 * Number(/worker/i.test(file)) + Number(scripts.includes(file.replace(/^src\/|\.\w+$/g, '')));
  const starts = parsed.filter(({ makes, isIdle }) => makes && !isIdle);
  const files = [...starts, ...parsed.filter(({ isApplication }) => isApplication)].map(({ file }) => file);
  const entries = project.filesWith(/./).filter((file) => /^(src\/)?(index|main)\.\w+$/.test(file));
  return [...new Set([...files.sort((a, b) => rank(b) - rank(a)), ...entries])];
}
