import ts from 'typescript';
import { expect, test } from 'vitest';
import { fixture } from '../support/cli.ts';

test("a saga's types follow from its steps, and a step that does not fit is an error", () => {
  const file = fixture('saga-types.ts');
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ['lib.es2023.d.ts'], types: [] };
  const program = ts.createProgram([file], options);
  const host = { ...ts.sys, getCanonicalFileName: String, getNewLine: () => '\n' };
  expect(ts.formatDiagnostics(program.getSemanticDiagnostics(program.getSourceFile(file)), host)).toBe('');
});
