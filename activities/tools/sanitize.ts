const LONGEST = 160;
/** Markup, a second line, or a frame of a stack trace. */
const NOT_PLAIN = /[<>\p{Cc}]|\bat \S+ ?\(|\w\.\w+:\d+|Traceback/u;

/** The text, if it is one short line that is fit for a model. */
export function plainLine(text: unknown): string | undefined {
  return typeof text === 'string' && text.length <= LONGEST && !NOT_PLAIN.test(text) ? text : undefined;
}

/** A refusal's reason, from the fields in which JSON APIs give one. */
export function reasonIn(body: string): string | undefined {
  try {
    const { error, message, detail, title } = JSON.parse(body) as Record<string, { message?: unknown }>;
    return [error?.message, message, detail, error, title].map(plainLine).find(Boolean);
  } catch {
    return undefined;
  }
}
