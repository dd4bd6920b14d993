export type { Budget } from '../../workflows/agent/allowance.js';
export { toolFailureOf } from '../../workflows/agent/tool-failure.js';
export type { ToolFailure } from '../../workflows/agent/tool-failure.js';
export { agentActivities } from '../agent/agent-activities.js';
export type { AgentActivitiesOptions } from '../agent/agent-activities.js';
export type { ModelOptions } from '../agent/model-api.js';
export type { McpErrorResult } from './mcp-errors.js';
export { createInvoker } from './invoker.js';
export type { Invocation, Invoker, InvokerOptions } from './invoker.js';
