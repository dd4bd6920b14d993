import { InvalidArgumentError } from 'commander';

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

/** Two rising whole numbers, such as `1/4` or `26000-26199`. */
export function pair(separator: string, example: string, most: number): (text: string) => [number, number] {
  return (text) => {
    const [first = 0, second = 0] =
      new RegExp(`^(\\d+)${separator}(\\d+)$`).exec(text)?.slice(1).map(Number) ?? [];
    if (first >= 1 && first <= second && second <= most) return [first, second];
    throw new InvalidArgumentError(`Expected something like ${example}.`);
  };
}

export function matching(pattern: RegExp, example: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(`Expected something like ${example}.`);
  };
}
