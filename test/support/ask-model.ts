import { MockActivityEnvironment } from '@temporalio/testing';
import { agentActivities, toolFailureOf } from 'saga-chaos/activity';

/** One attempt at an agent's call of its model, with no workflow. Resolves to the reply, or to the failure. */
export function askModel(model, more) {
  const request = {
    ...{ agentCall: 'model', agent: 'pay', model: 'default', maxTokens: 500, deadlineMs: 60_000 },
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Go.' },
    ],
    tools: [],
    output: { type: 'object', properties: {} },
    ...more,
  };
  const { default: activity } = agentActivities({ models: { default: model } });
  return new MockActivityEnvironment().run(() =>
    activity(request).catch((error) => toolFailureOf(error) ?? error),
  );
}
