import { resolve } from 'node:path';
import ts from 'typescript';

/** The errors that a strict compiler finds in each source, as if it were a file of this project. */
export function typeErrors(...sources) {
  const files = new Map(sources.map((text, index) => [resolve(`snippet-${index}.ts`), text]));
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ['node'] };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => files.get(name) ?? ts.sys.readFile(name);
  const program = ts.createProgram([...files.keys()], options, host);
  return [...files.keys()].map((name) =>
    program
      .getSemanticDiagnostics(program.getSourceFile(name))
      .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n')),
  );
}
