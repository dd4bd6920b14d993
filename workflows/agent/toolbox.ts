import { hashChain } from '../saga/keys.js';
import type { Caller } from './caller.js';
import type { ModelRequest } from './calls.js';
import { GiveUp } from './definition.js';
import type { Tools } from './definition.js';
import { jsonSchemaOf, Misfit, parse, shapeOf } from './schema.js';
import { toolError } from './tool-failure.js';

/** By key. */
export type Writes = Map<
  string,
  { tool: string; args: object; /** Set once it is known to have happened. */ done?: { result: unknown } }
>;

/** An agent's tools in one run. It sees to it that each business operation has one key and one effect. */
export class Toolbox {
  readonly results: Record<string, unknown> = {};
  private readonly made = new Map<string, 'done' | 'failed'>();

  constructor(
    private readonly agent: string,
    readonly tools: Tools,
    private readonly stepKey: string,
    private readonly caller: Caller,
    private readonly writes: Writes = new Map(),
  ) {
    const name = Object.keys(tools).find(
      (each) => !/^[\w-]{1,64}$/.test(each) || /^(model|undo)$/.test(each),
    );
    if (name !== undefined) throw new TypeError(`Agent "${agent}": "${name}" cannot be a tool's name`);
  }

  get offered(): ModelRequest['tools'] {
    return Object.entries(this.tools).map(([name, tool]) => ({
      name,
      description: tool.description,
      parameters: jsonSchemaOf(tool.arguments),
    }));
  }

  /** The writes that may or may not have happened. */
  get unsettled(): string[] {
    return [...this.writes.values()].flatMap(({ tool, done }) => (done ? [] : tool));
  }

  /** The required tools that have yet to succeed. */
  get missing(): string[] {
    return Object.keys(this.tools).filter(
      (name) => this.required(name) && !Object.hasOwn(this.results, name),
    );
  }

  required(name: string): boolean {
    const { required, read } = this.tools[name]!;
    return required ?? !read;
  }

  /** How this call went, if it has been made in this run. A write makes the reads before it worth making again. */
  earlier(name: string, args: object): 'done' | 'failed' | undefined {
    return this.made.get(this.keyOf(name, args));
  }

  /** `given` have passed their schema. A write keeps its first arguments, since those may have had their effect. */
  async call(name: string, given: object): Promise<{ args: object; result: unknown }> {
    const key = this.keyOf(name, given);
    const { read } = this.tools[name]!;
    const known = this.writes.get(key);
    const call = known ?? { tool: name, args: given };
    if (!read && !call.done) {
      this.writes.set(key, call);
      for (const [other, how] of this.made)
        if (how === 'done' && !this.writes.has(other)) this.made.delete(other);
    }
    this.made.set(key, 'failed');
    try {
      call.done ??= { result: await this.send(name, call.args, key) };
    } catch (error) {
      // That comes before anything is sent.
      if (error instanceof GiveUp && !known) this.writes.delete(key);
      throw error;
    }
    this.made.set(key, 'done');
    return { args: call.args, result: (this.results[name] = call.done.result) };
  }

  private async send(name: string, args: object, key: string): Promise<unknown> {
    const { service, path, method, mcp, deadlineMs, read, fixed, result } = this.tools[name]!;
    const request = {
      agent: this.agent,
      service,
      path,
      method,
      mcp,
      deadlineMs,
      read,
      result: shapeOf(result),
    };
    const data = await this.caller.tool(
      name,
      { agentCall: 'tool', ...request, body: { ...args, ...fixed } },
      key,
    );
    // The activity has checked its shape, where a retry can follow. Patterns, refinements and transforms are left.
    return parse(result, data).catch((error: unknown) => {
      throw error instanceof Misfit ? toolError({ error: 'malformed' }, error.message) : error;
    });
  }

  /** Nothing that the model makes up is in a write's key, unless the tool names an argument for it. */
  private keyOf(name: string, args: object): string {
    const { read, operation } = this.tools[name]!;
    if (operation !== undefined && !Object.hasOwn(args, operation))
      throw new TypeError(
        `Agent "${this.agent}", tool "${name}": "${operation}" is not one of its arguments`,
      );
    return hashChain(this.stepKey, name, read ? args : operation && Reflect.get(args, operation));
  }
}
