import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';

/** All of the search's randomness, from one seed. */
export class Random {
  private readonly generator: ReturnType<typeof mersenne>;

  constructor(seed: number) {
    this.generator = mersenne(seed);
  }

  pick<T>(items: T[]): T | undefined {
    return items.length === 0 ? undefined : items[uniformInt(this.generator, 0, items.length - 1)];
  }

  chance(percent: number): boolean {
    return uniformInt(this.generator, 0, 9999) / 100 < percent;
  }

  shuffled<T>(items: T[]): T[] {
    const result = [...items];
    for (let index = result.length - 1; index > 0; index--) {
      const other = uniformInt(this.generator, 0, index);
      [result[index], result[other]] = [result[other]!, result[index]!];
    }
    return result;
  }
}
