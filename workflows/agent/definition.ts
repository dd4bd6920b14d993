import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Duration } from '@temporalio/common';
import type { Endpoint } from './calls.js';
import type { Schema } from './schema.js';

export interface Tool extends Endpoint {
  description: string;
  /** What the model chooses. Make it as narrow as the business allows: the model is not trusted. */
  arguments: Schema<object>;
  /** Sent along with the arguments. The model can neither see nor change these. */
  fixed?: object;
  result: Schema;
  /** It changes nothing. @default false */
  read?: boolean;
  /** No answer is taken before it has succeeded. @default true, unless it only reads */
  required?: boolean;
  /** For a tool that rightly has several effects in one step: names the argument that tells them apart. */
  operation?: string;
}

export type Tools = Record<string, Tool>;

export type ResultsOf<Given extends Tools> = {
  [Name in keyof Given]?: StandardSchemaV1.InferOutput<Given[Name]['result']>;
};

export type CallTool<Given extends Tools> = <Name extends keyof Given & string>(
  name: Name,
  args: StandardSchemaV1.InferOutput<Given[Name]['arguments']>,
) => Promise<StandardSchemaV1.InferOutput<Given[Name]['result']>>;

export interface AgentDefinition<Input, Output, Given extends Tools> {
  /** Part of its idempotency keys and its activities' names: keep it while sagas are open. */
  name: string;
  instructions: string;
  /** What the model is told of the input. */
  task(input: Input): string | object;
  /** `stepKey` is what `undo` can find the tools' effects by. */
  tools?(input: Input, stepKey: string): Given;
  output: Schema<Output>;
  /** Returns what is wrong with an answer that fits its schema, if anything is. The model is asked again. */
  check?(output: Output, results: ResultsOf<Given>, input: Input): string | false | undefined;
  /** Returns a reason if the answer, the model's or the fallback's, is a final no. Its saga then turns back. */
  refuse?(output: Output): string | false | undefined;
  /** Answers when the model cannot. It runs in the workflow, and no budget applies to it. */
  fallback?(
    input: Input,
    call: CallTool<Given>,
    results: ResultsOf<Given>,
  ): NoInfer<Output> | Promise<NoInfer<Output>>;
  /** The call that undoes whatever its tools did, or `null` if there is nothing to undo. */
  undo: ((input: Input, stepKey: string) => Endpoint & { body?: unknown }) | null;
  /** For one run. The time is longer if a single call may take all of it. @default { tokens: 20_000, calls: 30, time: '5m' } */
  budget?: { tokens?: number; calls?: number; time?: Duration };
  /** One of the worker's `models`. @default 'default' */
  model?: string;
  /** The most tokens in one reply. @default 500 */
  maxTokens?: number;
  /** For one attempt at a reply, to its last byte. @default '60s' */
  modelTimeout?: Duration;
}

/** What the run of an agent has in common with a saga's other steps. */
export interface Retrying {
  attempts: number;
  retryDelay: Duration;
  taskQueue?: string;
}

export interface AgentResult<Output, Results> {
  output: Output;
  /** Each tool's latest result, as its service gave it. Build on these, rather than on what a model says of them. */
  results: Results;
  /** Why the fallback answered, if it did. */
  fallback?: string;
  /** An attempt whose reply was lost counts as the most that it can have cost. */
  spent: { tokens: number; calls: number };
}

/** The model cannot finish the task, so it is the fallback's turn. */
export class GiveUp extends Error {}
