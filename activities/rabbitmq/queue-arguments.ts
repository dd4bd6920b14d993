// AMQP has no call that reads a queue's arguments. The broker names one of them each time that it refuses a declaration.
import type { Declare } from './connection.js';

type Arguments = Record<string, string | number | boolean>;

const DIFFERENCE = /inequivalent arg '([\w-]+)'.* current is (?:the value )?'(.*?)'(?: of type '(\w+)')?/;
const LENGTHS = ['x-max-length', 'x-max-length-bytes'];
const AGES = ['x-expires', 'x-message-ttl'];

/** The arguments of a queue that exists, as far as the broker tells them. It does not tell what a policy sets. */
async function argumentsOf(declare: Declare, queue: string, known: Arguments = {}): Promise<Arguments> {
  const difference = await declare((on) => on.assertQueue(queue, { durable: true, arguments: known }));
  const [, name, value = '', type = 'longstr'] = DIFFERENCE.exec(difference ?? '') ?? [];
  if (!name || name in known) return known;
  const typed = type === 'longstr' ? value : type === 'bool' ? value === 'true' : Number(value);
  return argumentsOf(declare, queue, { ...known, [name]: typed });
}

/** The names of those arguments by which a queue drops messages that nobody has read. */
export async function droppingArguments(declare: Declare, queue: string): Promise<string[]> {
  const found = await argumentsOf(declare, queue);
  const refusesWhenFull = String(found['x-overflow']).startsWith('reject-publish');
  return [...AGES, ...(refusesWhenFull ? [] : LENGTHS)].filter((name) => name in found);
}
