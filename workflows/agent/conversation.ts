import { isCallFailure } from './caller.js';
import type { Caller } from './caller.js';
import type { Message, ModelReply, ModelRequest } from './calls.js';
import { GiveUp } from './definition.js';
import { Misfit, parse } from './schema.js';
import type { Schema } from './schema.js';
import { toolFailureOf } from './tool-failure.js';
import type { Toolbox } from './toolbox.js';

/** A model that has gone wrong this often in one run is unlikely to come right. */
const MOST_MISTAKES = 3;

/** Strict: JSON that is cut short is never repaired. */
function parseJson<T>(schema: Schema<T>, text: string): Promise<T> {
  try {
    return parse(schema, JSON.parse(text));
  } catch {
    return Promise.reject(new Misfit('it is not JSON'));
  }
}

/** Sanitized, since a result may be shown to the next agent's model. */
function causeOf(error: Error): string {
  const { error: kind = (error.cause as Error).message, status, reason } = toolFailureOf(error) ?? {};
  return [kind, status, reason].filter(Boolean).join(' ');
}

/** The reason-and-act loop. A reply enters the transcript only once it has been found valid. */
export class Conversation<Output> {
  private readonly messages: Message[];
  private readonly callIds = new Set<string>();
  private mistakes = 0;
  private calls = 0;

  constructor(
    private readonly request: ModelRequest,
    private readonly caller: Caller,
    private readonly toolbox: Toolbox,
    private readonly output: Schema<Output>,
    private readonly check: (output: Output) => string | false | undefined,
  ) {
    this.messages = [...request.messages];
  }

  async run(): Promise<Output> {
    for (;;) {
      const reply = await this.caller
        .model({ ...this.request, messages: this.messages })
        .catch((error: unknown) => {
          if (!isCallFailure(error)) throw error;
          throw new GiveUp(`the model failed: ${causeOf(error)}`);
        });
      if (reply.stop?.final) throw new GiveUp(`the model stopped: ${reply.stop.reason}`);
      try {
        if (reply.stop) throw new Misfit(`it was stopped early (${reply.stop.reason})`);
        if (reply.cut) throw new Misfit('it was cut off; be brief');
        if (reply.toolCalls.length === 0) return await this.answer(reply);
        await this.act(reply);
      } catch (error) {
        if (!(error instanceof Misfit)) throw error;
        this.noteMistake(error.message);
        // Some chat templates insist that the roles alternate.
        this.messages.push(
          { role: 'assistant', content: '(withdrawn)', native: reply.placeholder },
          {
            role: 'user',
            content: `Your reply was not used: ${error.message}. Try again.`,
          },
        );
      }
    }
  }

  private noteMistake(what: string): void {
    if (++this.mistakes === MOST_MISTAKES)
      throw new GiveUp(`the model made ${MOST_MISTAKES} mistakes, the last: ${what}`);
  }

  private async answer({ content }: ModelReply): Promise<Output> {
    const [missing] = this.toolbox.missing;
    if (missing) throw new Misfit(`call the tool ${missing} before you answer`);
    // Many models put a fence around JSON, whatever they are told.
    const text = (content ?? '').trim().replace(/^```(?:json)?([^]*)```$/, '$1');
    const output = await parseJson(this.output, text).catch(withoutValues);
    const problem = this.check(output);
    if (problem) throw new Misfit(problem);
    return output;
  }

  /** All of a turn's calls are checked before any is made. */
  private async act({ toolCalls, native }: ModelReply): Promise<void> {
    const { tools } = this.toolbox;
    const checked: { name: string; args: object; id: string }[] = [];
    for (const { id, name, arguments: text } of toolCalls) {
      if (!Object.hasOwn(tools, name))
        throw new Misfit(`there is no such tool; there are: ${Object.keys(tools).join(', ') || 'none'}`);
      const args = await parseJson(tools[name]!.arguments, text || '{}').catch(withoutValues);
      checked.push({ name, args, id: this.uniqueId(id) });
    }

    this.messages.push({
      role: 'assistant',
      content: null,
      tool_calls: checked.map(({ id, name, args }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(args) },
      })),
      native,
    });
    for (const { id, name, args } of checked)
      this.messages.push({
        role: 'tool',
        tool_call_id: id,
        content: JSON.stringify(await this.use(name, args)),
      });
  }

  /** The model's own id, which its server may check, unless it gave none or repeats itself. */
  private uniqueId(id?: string): string {
    // Some servers insist on nine letters and digits.
    while (!id || this.callIds.has(id)) id = `call${String(++this.calls).padStart(5, '0')}`;
    this.callIds.add(id);
    return id;
  }

  private async use(name: string, args: object): Promise<unknown> {
    const { toolbox } = this;
    const again = toolbox.earlier(name, args);
    if (again) this.noteMistake(`it called ${name} again`);
    if (again === 'failed')
      return { error: 'repeated', action: 'This call has failed already. Go on without it.' };
    try {
      const { args: used, result } = await toolbox.call(name, args);
      return again ? { note: 'This was done before, and not again.', arguments: used, result } : result;
    } catch (error) {
      const failure = toolFailureOf(error);
      if (!failure && !isCallFailure(error)) throw error;
      const { read } = toolbox.tools[name]!;
      // A business's no is final. So are spent attempts: a fallback that went on would be a second layer of retries.
      if (!read && isCallFailure(error)) throw error;
      if (read && !toolbox.required(name))
        return failure ?? { error: 'timeout', action: 'Go on without it.' };
      throw new GiveUp(`${name} failed: ${causeOf(error as Error)}`);
    }
  }
}

/** A schema's message can quote what did not fit, which must not return to the model's context. */
function withoutValues(error: unknown): never {
  if (!(error instanceof Misfit) || !error.places) throw error;
  throw new Misfit(`it does not fit its schema, at ${error.places.join(', ')}`);
}
