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

/** A user with no host is allowed, as Postgres's URLs have it for a socket. */
export function isUrl(text: string, scheme: RegExp): boolean {
  const { href, protocol = '' } = URL.parse(text.replace('@/', '@localhost/')) ?? {};
  return scheme.test(protocol.slice(0, -1)) && href!.startsWith(`${protocol}//`);
}

export function url(scheme: RegExp, example: string): (text: string) => string {
  return (text) => {
    if (isUrl(text, scheme)) return text;
    throw new InvalidArgumentError(`Expected something like ${example}.`);
  };
}

/** Commander quotes an argument that it refuses. In a malformed URL, anything before the `@` may be the password. */
export function withoutPasswords(message: string, args: string[]): string {
  return args
    .map((argument) => /^(?:--[\w-]+=)?(.*:.*)@/s.exec(argument)?.[1])
    .reduce<string>((text, secret) => (secret ? text.replaceAll(`${secret}@`, '***@') : text), message);
}

export function matching(pattern: RegExp, example: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(`Expected something like ${example}.`);
  };
}
