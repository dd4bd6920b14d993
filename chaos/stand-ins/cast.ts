// Turns the suite's `standIns` into the services that play each host.
import { resolve } from 'node:path';
import { explain, UsageError } from '../core/errors.js';
import { partsOf, type StandInSettings } from '../core/stand-in.js';
import { addressOf, isLoopback } from '../network/address.js';
import { standInName } from '../network/stand-in-name.js';
import { isModelCall } from '../protocols/model/model-call.js';
import { scriptedModel } from '../protocols/model/scripted-model.js';
import type { Script } from '../core/model-script.js';
import { shapeOf, type Asked } from './asked.js';
import { forward } from './forward.js';
import { Player, type Answer } from './player.js';
import { causeOf, readSource } from './read-source.js';
import type { Cast } from './stand-ins.js';

export interface CastOptions {
  /** The suite's. */
  folder: string;
  hosts: string[];
  model?: Script;
  /** Fills in the suite's variables. */
  expand: (text: string) => string;
  /** Ends the run. */
  fail: (error: unknown) => void;
}

function mockAt(source: string, { hosts, expand }: CastOptions): Cast {
  const url = URL.parse(expand(source));
  const variable = /\$\{(\w+)/.exec(expand(source))?.[1];
  if (variable)
    throw new Error(`the suite sets no ${variable}. Give it as a webServer's urlVariable, or in env`);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('a mock needs an http or https URL');
  const { host } = addressOf(url);
  if (!isLoopback(host) && !hosts.some((each) => addressOf(each).host === host))
    throw new Error(
      `${host} is not on this machine. If it is safe to call thousands of times, add it to hosts`,
    );
  return () => async (asked, origin) => {
    const headers = { ...asked.headers, 'x-forwarded-host': new URL(origin).host };
    return { reply: await forward(url, { ...asked, headers }), mocked: true };
  };
}

async function castOf(name: string, setting: StandInSettings[string], options: CastOptions): Promise<Cast> {
  const { source, replies } = partsOf(setting);
  if (source !== true && /^(\w+:\/\/|\$\{)/.test(source)) {
    if (Object.keys(replies).length > 0)
      throw new Error('a mock gives its own replies, so leave `replies` out');
    return mockAt(source, options);
  }
  const covers = (origin: URL): boolean => standInName([name], addressOf(origin)) !== undefined;
  const found = source === true ? undefined : await readSource(resolve(options.folder, source), covers);
  return () => {
    const player = new Player(found, replies);
    const model = scriptedModel(options.model);
    const scripted = async (asked: Asked): Promise<Answer> => {
      const reply = await model(asked).catch((cause: unknown) => {
        options.fail(new UsageError('model: the script failed', { cause }));
        throw cause;
      });
      return { reply, scripted: true };
    };
    return (asked) => {
      try {
        const answer = player.answer(asked);
        // A recording has what the model really said, and a document only its form.
        return (answer.madeUp ?? answer.sampled) && isModelCall(asked) ? scripted(asked) : answer;
      } catch (error) {
        // A document's schemas are read only when they are needed, and the saga must not get the blame for one.
        options.fail(
          new UsageError(
            `standIns: ${name}: ${source} has no usable reply to ${shapeOf(asked)}: ${causeOf(error)}`,
          ),
        );
        throw error;
      }
    };
  };
}

export async function castsOf(
  settings: StandInSettings,
  options: CastOptions,
): Promise<Record<string, Cast>> {
  const casts: Record<string, Cast> = {};
  for (const [name, setting] of Object.entries(settings))
    casts[name] = await castOf(name, setting, options).catch((error: unknown) => {
      throw new UsageError(
        `standIns: ${name}: ${partsOf(setting).source}: ${explain(error)}`.replace(/ \n/, '\n'),
      );
    });
  return casts;
}
