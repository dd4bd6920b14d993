import { msToNumber } from '@temporalio/common';
import type { Duration } from '@temporalio/common';
import { ApplicationFailure, patched } from '@temporalio/workflow';
import { hashChain } from '../saga/keys.js';
import { Allowance } from './allowance.js';
import type { Budget } from './allowance.js';
import { Caller } from './caller.js';
import type { ModelRequest, ToolRequest } from './calls.js';
import { Conversation } from './conversation.js';
import { GiveUp } from './definition.js';
import type { AgentDefinition, AgentResult, ResultsOf, Retrying, Tools } from './definition.js';
import { jsonSchemaOf, parse } from './schema.js';
import { Toolbox } from './toolbox.js';
import type { Writes } from './toolbox.js';

interface Setting {
  stepKey: string;
  chain: Allowance;
  retrying?: Retrying;
  /** Outlives the run, for a step that an operator may have tried again. */
  writes?: Writes;
}

const RETRYING: Retrying = { attempts: 3, retryDelay: '1s' };
const MODEL_TIMEOUT = '60s';
const USUAL_TIME_MS = 300_000;

/** A run's time if its budget gives none. It must not end a call that is within its own time-out. */
function defaultTimeMs(modelTimeout: Duration, tools: Tools): number {
  const longestMs = Math.max(
    msToNumber(modelTimeout),
    ...Object.values(tools).map(({ deadlineMs = 0 }) => deadlineMs),
  );
  // An open workflow that has run out of the usual time has to replay as it ran.
  return longestMs >= USUAL_TIME_MS && patched('saga-chaos-long-calls') ? 5 * longestMs : USUAL_TIME_MS;
}

export class Agent<Input, Output, Given extends Tools> {
  constructor(private readonly definition: AgentDefinition<Input, Output, Given>) {
    const { name, undo } = definition;
    if (!/^[\w-]+$/.test(name))
      throw new TypeError(`Agent "${name}": use letters, digits, _ and - in its name`);
    if (undo === undefined)
      throw new TypeError(`Agent "${name}": give its compensation in \`undo\`, or say \`undo: null\``);
  }

  get name(): string {
    return this.definition.name;
  }

  get undoes(): boolean {
    return this.definition.undo !== null;
  }

  /**
   * Runs it in the current workflow but outside a saga, where nothing calls its `undo`. The cause may be an
   * event's. The result's `budget` is what is left of that cause's, to pass on.
   */
  async run(
    input: Input,
    cause: { key: string; budget?: Budget },
  ): Promise<AgentResult<Output, ResultsOf<Given>> & { budget: Budget }> {
    const chain = new Allowance(cause.budget);
    const result = await this.perform(input, { stepKey: hashChain(cause.key, this.name), chain });
    return { ...result, budget: chain.rest() };
  }

  /** For the saga: all that undoing takes, as data, so that a reconciler needs none of the agent's code. */
  compensation(input: Input, stepKey: string): ToolRequest {
    const { body, ...endpoint } = this.definition.undo!(input, stepKey);
    return { agentCall: 'tool', agent: this.name, ...endpoint, body };
  }

  /** For the saga. */
  async perform(
    input: Input,
    { stepKey, chain, retrying, writes }: Setting,
  ): Promise<AgentResult<Output, ResultsOf<Given>>> {
    const { definition, name } = this;
    const { budget = {}, modelTimeout = MODEL_TIMEOUT } = definition;
    const tools = definition.tools?.(input, stepKey) ?? {};
    const { tokens = 20_000, calls = 30, time = defaultTimeMs(modelTimeout, tools) } = budget;
    const deadline = new Date(Date.now() + msToNumber(time)).toISOString();
    const allowance = new Allowance({ tokens, calls, deadline }, chain);
    const caller = new Caller({ ...RETRYING, ...retrying }, allowance);
    const toolbox = new Toolbox(name, tools, stepKey, caller, writes);
    const results = toolbox.results as ResultsOf<Given>;
    const ending = (output: Output, fallback?: string): AgentResult<Output, ResultsOf<Given>> => {
      const reason = definition.refuse?.(output);
      if (reason) throw ApplicationFailure.nonRetryable(reason, 'Refusal');
      const spent = { tokens: allowance.spent.tokens, calls: allowance.spent.calls };
      return { output, results, spent, ...(fallback && { fallback }) };
    };

    try {
      if (chain.left('hops') === 0) throw new GiveUp('its budget of hops was spent');
      chain.take({ hops: 1 });
      const check = (output: Output): string | false | undefined =>
        definition.check?.(output, results, input);
      return ending(
        await new Conversation(this.opening(input, toolbox), caller, toolbox, definition.output, check).run(),
      );
    } catch (error) {
      if (!(error instanceof GiveUp)) throw error;
      caller.free = true;
      return ending(await this.fallBack(input, toolbox, error.message), error.message);
    }
  }

  private opening(input: Input, { offered }: Toolbox): ModelRequest {
    const {
      name,
      instructions,
      model = 'default',
      maxTokens = 500,
      modelTimeout = MODEL_TIMEOUT,
    } = this.definition;
    const [task, output] = [this.definition.task(input), jsonSchemaOf(this.definition.output)];
    // In the prompt as well, since some servers accept `response_format` and then ignore it.
    const system = `${instructions}\n\nAnswer with JSON alone, in this schema: ${JSON.stringify(output)}`;
    return {
      agentCall: 'model',
      agent: name,
      model,
      tools: offered,
      output,
      maxTokens,
      deadlineMs: msToNumber(modelTimeout),
      messages: [
        { role: 'system', content: system },
        { role: 'user', content: typeof task === 'string' ? task : JSON.stringify(task) },
      ],
    };
  }

  private async fallBack(input: Input, toolbox: Toolbox, why: string): Promise<Output> {
    const { definition } = this;
    const failure = (more = ''): Error =>
      ApplicationFailure.retryable(`The agent ${this.name} gave up: ${why}${more}`, 'AgentGaveUp');
    if (!definition.fallback) throw failure();

    const calls: Promise<unknown>[] = [];
    const call = (name: string, args: unknown): Promise<unknown> => {
      calls.push(
        parse(toolbox.tools[name]!.arguments, args).then(
          async (valid) => (await toolbox.call(name, valid)).result,
        ),
      );
      return calls.at(-1)!;
    };
    let output: Output;
    try {
      output = await definition.fallback(input, call, toolbox.results);
    } catch (error) {
      throw error instanceof GiveUp ? failure(`; then ${error.message}`) : error;
    } finally {
      // None may still be running when the saga turns back.
      for (const each of calls) await each.catch(() => {});
    }
    // To go on would be to build on an effect that may not be there, or to overlook one that is.
    const [open] = [...toolbox.unsettled, ...toolbox.missing.filter((name) => !toolbox.tools[name]!.read)];
    if (open) throw failure(`; and its fallback did not see ${open} through`);
    return output;
  }
}

/** An agent is a saga's step: `.step('fraud', { run: fraudCheck, input })`. */
export function defineAgent<Input, Output, Given extends Tools = Record<never, never>>(
  definition: AgentDefinition<Input, Output, Given>,
): Agent<Input, Output, Given> {
  return new Agent(definition);
}
