// Effects in words that claim no more than their basis shows.
import { inWords, plural } from '../core/printable.js';
import { boundsOf, type Effect } from '../operations/operation.js';
import { byThing, type Step } from '../operations/steps.js';

export function list(names: string[]): string {
  return names.join(', ') || 'none';
}

export const namesOf = (steps: Step[]): string[] => steps.map(({ name }) => name);

function timesOf(effects: Effect[]): string {
  const { least, most } = boundsOf(effects);
  if (least === most) return most === 1 ? 'once' : `${most} times`;
  return least === 0 ? `up to ${plural(most, 'time')}` : `${least} to ${most} times`;
}

/** For the effects of one thing, as in "the service accepted POST /charges 2 times". */
export function describeThing(effects: Effect[]): string {
  const { thing, basis, table, amount, at } = effects[0]!;
  const [times, isEven] = [timesOf(effects), effects.every((each) => each.amount === amount)];
  if (basis === 'unseen')
    return `${at.activity} ran ${effects.length === 1 ? 'once' : `${effects.length} times`}`;
  if (basis === 'stand-in') return `the stand-in applied ${thing} ${times}`;
  if (basis === 'wire')
    return `${/^[A-Z]|\//.test(thing) ? 'the service' : 'the database'} accepted ${thing} ${times}`;
  if (amount !== undefined)
    return `${thing.slice('update '.length)} was changed ${times}, by ${isEven ? amount : 'various amounts'}${isEven && effects.length > 1 ? ' each time' : ''}`;
  const verb = { i: 'inserted into', u: 'updated in', d: 'deleted from' }[thing[0]!];
  return `${plural(effects.length, 'row')} ${effects.length === 1 ? 'was' : 'were'} ${verb} ${table}`;
}

export function describeEffects(effects: Effect[]): string {
  return inWords([...byThing(effects).values()].map(describeThing));
}

export function sentence(text: string): string {
  return `${text.replace(/^the /, 'The ')}.`;
}

/** Of a step whose work cannot be seen, all that is known is that it ran. */
export const hadEffect = ({ basis }: Step): string =>
  basis === 'unseen' ? 'ran to its end' : 'had its effect';

/** As in "hold, pay in effect". */
export function inEffect(steps: Step[]): string {
  const [ran, seen] = [true, false].map((unseen) =>
    namesOf(steps.filter(({ basis }) => (basis === 'unseen') === unseen)),
  );
  const parts = [
    seen!.length > 0 && `${list(seen!)} in effect`,
    ran!.length > 0 && `${list(ran!)} run and not undone`,
  ];
  return parts.filter(Boolean).join(', ') || 'none in effect';
}
