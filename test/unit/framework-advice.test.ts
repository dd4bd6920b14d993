import { expect, test } from 'vitest';
import { commandsFor } from '../../dist/chaos/core/commands.js';
import { explainFindings } from '../../dist/chaos/run/explain-findings.js';
import { findingsIn } from '../../dist/chaos/search/findings.js';
import { at, attempt, journal } from '../support/journals.ts';
import { report, trial } from '../support/reports.ts';

const call = at('ask', 1, { call: 'POST /v1/responses', nth: 1 });

/** The finding about a trial in which a fault met the model's call. */
function findingOf(invariant, cause, result, { isUsers = false, model = true } = {}) {
  const [started, ...ended] = attempt('ask', { result });
  const own = journal({
    faults: [{ kind: 'cut-arguments', at: call }],
    entries: [
      started,
      { type: 'call', ms: 0, at: call, protocol: 'http', writes: true },
      { type: 'fault-struck', ms: 0, at: call, fault: 0 },
      { type: 'exchange', ms: 0, at: call, model, garbage: true },
      { type: 'fault-fired', ms: 0, fault: 0, symptom: '' },
      ...ended,
    ],
  });
  const violations = [{ invariant, cause, step: 'ask', title: '', expected: '', observed: '' }];
  const trials = [trial('one', 'violated', { plan: own.plan, faults: [{ fired: true }], violations })];
  const run = report({ trials, findings: findingsIn(trials, commandsFor()) });
  explainFindings(run, {
    journalOf: () => own,
    log: (line) => expect.fail(line),
    workflowsOf: () => ({
      inStack: () => [],
      declaration: () => (isUsers ? 'agent.py:3' : undefined),
      workflowFunction: () => 'agent.py:1',
    }),
  });
  return run.findings[0];
}

test.each([
  ['recovers', 'ask', 'ok', 'hand an error in its arguments back to the model'],
  ['recovers', 'ask', 'refused', 'Allow several attempts'],
  ['terminates', 'workflow-task', 'ok', "Catch the error around the agent's run"],
  ['terminates', 'retrying/ask', 'failed', 'Limit the attempts'],
  ['valid-input', 'context', 'ok', 'typed parameters'],
  ['budget', 'tries', 'ok', 'a model client whose own retries are turned off'],
  ['budget', 'cool-down', 'ok', 'a retry policy whose first wait'],
  ['budget', 'deadline', 'ok', 'start-to-close time-out'],
  ['budget', 'tokens', 'ok', "Limit the agent's turns"],
])("%s (%s, %s) asks for no change to a framework's activity", (invariant, cause, result, words) => {
  const { fix } = findingOf(invariant, cause, result);
  expect(fix).toContain(words);
  expect(fix).not.toMatch(/\bask\b/);
});

test.each([{ isUsers: true }, { model: false }])('with %j, the activity is the place to mend', (options) => {
  expect(findingOf('recovers', 'ask', 'ok', options).fix).toMatch(/^Have ask throw/);
});
