import { groupBy } from '../../core/group-by.js';
import { madeUpNumber, madeUpText } from '../values.js';
import { REFUSALS } from '../workflows.js';
import type { Code, Field } from './language.js';
import { callsIn, comparisonsIn, lastName, literal, pairsIn, type Node } from './syntax.js';

const DEEPEST = 6;
const NUMBER = /^(u?int\d*|float\d*|integer|long|short|double|(big)?decimal|duration)$/i;

/** The values that go with each name, in the order of the code. */
type Shown = Map<string, (string | number)[]>;

function shownBy(pairs: (readonly [string, string | number | undefined])[]): Shown {
  const known = pairs.filter(([, value]) => value !== undefined && value !== '');
  const groups = [...groupBy(known, ([name]) => name)];
  return new Map(groups.map(([name, group]) => [name, group.map(([, value]) => value!)]));
}

/** Makes the values of parameters and fields: those that the project's code shows, or else ones that fit their types. */
export class Samples {
  private readonly given: Shown;

  constructor(private readonly code: Code) {
    const roots = code.sources.map(({ root }) => root);
    const setters = roots.flatMap(callsIn).flatMap(({ name, args }) => {
      const [, first, rest] = /^set([A-Z])(\w*)$/.exec(name) ?? [];
      return first && args.length === 1 ? [[first.toLowerCase() + rest!, args[0]!] as const] : [];
    });
    this.given = shownBy(
      [...roots.flatMap(pairsIn), ...setters].map(([name, node]) => [name, literal(node)]),
    );
  }

  /** `waiting` is the code that waits for this value. It shows the value that it wants by comparing with it. */
  of(field: Field, waiting: Node[] = []): unknown {
    const compared = waiting
      .flatMap(comparisonsIn)
      .map(([subject, value]) => [lastName(subject).replace(/^_/, ''), this.code.text(value)] as const)
      .filter(([, value]) => !REFUSALS.test(value ?? '') && !/time.?.?out|expire/i.test(value ?? ''));
    return this.value(field, shownBy(compared.map(([name, value]) => [name.toLowerCase(), value])), 0);
  }

  private value({ name, type }: Field, wanted: Shown, depth: number): unknown {
    const shape = type ? this.code.language.shape(type, this.code) : { scalar: '' };
    const inner = (field: Field): unknown => this.value(field, wanted, depth + 1);
    if ('item' in shape) return depth < DEEPEST ? [inner({ name, type: shape.item })] : [];
    if ('fields' in shape)
      return Object.fromEntries(
        (depth < DEEPEST ? shape.fields : []).map((field) => [field.key ?? field.name, inner(field)]),
      );

    const [awaited] = wanted.get(name.toLowerCase()) ?? [];
    if ('choice' in shape) return typeof shape.choice === 'string' ? (awaited ?? shape.choice) : shape.choice;
    const shown = (kind: string): unknown => this.given.get(name)?.find((value) => typeof value === kind);
    const { scalar } = shape;
    if (/^bool(ean)?$/i.test(scalar)) return /approv|accept|confirm|success|^ok$/i.test(name);
    if (NUMBER.test(scalar)) return shown('number') || madeUpNumber(name);
    if (/^(local)?date$/i.test(scalar)) return madeUpText('date').slice(0, 10);
    if (/^localdatetime$/i.test(scalar)) return madeUpText('date').slice(0, 19);
    if (/^(\w*datetime|time|instant)$/i.test(scalar)) return madeUpText('date');
    if (/^uuid$/i.test(scalar)) return '00000000-0000-4000-8000-000000000000';
    // A lone string is left to become the trial's identity.
    return awaited ?? (depth > 0 ? shown('string') : undefined) ?? madeUpText(name);
  }
}
