// Finds the line that a finding is about, and the words for its remedy, in a project that the harness did not bundle.
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import type { WorkflowCode } from '../temporal/workflow-sources.js';

const SKIPPED = [
  '**/{node_modules,site-packages,vendor,target,build,dist,test,tests}/**',
  '**/{test_*,*_test.*}',
];
const NOT_A_CALL = /^\s*(#|\/\/|\/?\*|import |from )|\b[Ll]og(ger)?\./;

/** The TypeScript SDK's terms that advice uses. */
const TERMS = [
  'CancellationScope.nonCancellable()',
  'cancellationType to WAIT_CANCELLATION_COMPLETED',
  'throw ApplicationFailure.create({ nextRetryDelay })',
  'throw ApplicationFailure.create({ message }) or rethrow the ActivityFailure',
  'throw ApplicationFailure.nonRetryable()',
  'signal: AbortSignal.timeout(ms)',
  'Promise.allSettled',
  'Promise.all',
];

/** By the name that each SDK gives itself. `terms` are its own for those above. */
const SDKS: Record<string, { extension: string; terms?: string[] }> = {
  'temporal-typescript': { extension: '{ts,js}' },
  'temporal-python': {
    extension: 'py',
    terms: [
      'a task that asyncio.shield() protects',
      'cancellation_type to WAIT_CANCELLATION_COMPLETED',
      'raise ApplicationError(next_retry_delay=...)',
      'raise ApplicationError or raise the ActivityError again',
      'raise ApplicationError(non_retryable=True)',
      'asyncio.timeout(seconds)',
      'asyncio.gather(return_exceptions=True)',
      'asyncio.gather',
    ],
  },
  'temporal-go': {
    extension: 'go',
    terms: [
      'a context from workflow.NewDisconnectedContext()',
      'WaitForCancellation to true',
      'return an ApplicationError whose NextRetryDelay is set',
      'return an error instead of panicking',
      'return temporal.NewNonRetryableApplicationError()',
      'context.WithTimeout',
      'Get on each future',
      'a return at the first error',
    ],
  },
  'temporal-java': {
    extension: 'java',
    terms: [
      'Workflow.newDetachedCancellationScope()',
      'cancellationType to WAIT_CANCELLATION_COMPLETED',
      'throw ApplicationFailure.newFailureWithCauseAndDelay()',
      'throw ApplicationFailure.newFailure() or rethrow the ActivityFailure',
      'throw ApplicationFailure.newNonRetryableFailure()',
      "a time-out on the whole call's future",
      'getFailure() on each promise',
      'Promise.allOf',
    ],
  },
};

const escaped = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

function filesOf(folder: string, sdkName: string): string[] {
  const { extension } = SDKS[sdkName] ?? {};
  return extension ? globSync(`**/*.${extension}`, { cwd: folder, absolute: true, ignore: SKIPPED }) : [];
}

/** Go runs a local activity that its worker has never registered, and so does not list. */
export function mayHaveUnlisted(folder: string, sdkName = ''): boolean {
  const runsLocal = (file: string): boolean => readFileSync(file, 'utf8').includes('ExecuteLocalActivity');
  return sdkName === 'temporal-go' && filesOf(folder, sdkName).some(runsLocal);
}

export function projectSources(folder: string, workflow: string, sdkName = ''): WorkflowCode {
  const { terms } = SDKS[sdkName] ?? {};
  const name = escaped(workflow);
  const defines = new RegExp(
    `^(class ${name}\\b|@workflow\\.defn\\(name=["']${name}["']|func ${name}\\(|export .*function ${name}\\(|.*\\bimplements .*\\b${name}\\b)`,
  );
  const found = filesOf(folder, sdkName).flatMap((file) => {
    const lines = readFileSync(file, 'utf8').split('\n');
    const start = lines.findIndex((line) => defines.test(line));
    return start < 0 ? [] : { file, lines, start };
  });
  // Of two with that name, either may be the one that ran.
  const [own] = found.length === 1 ? found : [];
  return {
    inStack: () => [],
    workflowFunction: () => own && `${own.file}:${own.start + 1}`,
    declaration(activity) {
      // Java's SDK names an activity after its method, with a capital.
      const names = new RegExp(`\\b${escaped(activity)}\\b`, 'i');
      const index = own?.lines.findIndex(
        (line, at) => at > own.start && names.test(line) && !NOT_A_CALL.test(line),
      );
      return own && index! >= 0 ? `${own.file}:${index! + 1}` : undefined;
    },
    inOwnTerms: (text) =>
      text.replace(
        new RegExp(`(${TERMS.map(escaped).join('|')})(?!\\w)`, 'g'),
        (term) => terms?.[TERMS.indexOf(term)] ?? term,
      ),
  };
}
