/** Markup, a second line, or a frame of a stack trace. A comparison such as `7 > 5` is none of these. */
const NOT_PLAIN = /<[^\s\d=]|\p{Cc}|\bat \S+ ?\(|\w\.\w+:\d+|Traceback/u;

/** The text, if it is one short line that is fit for a model. */
export function plainLine(text: unknown, longest = 160): string | undefined {
  return typeof text === 'string' && text.length <= longest && !NOT_PLAIN.test(text) ? text : undefined;
}

/** The fields of an error's body, which has none unless it is JSON. */
export function errorBody(body: string): Record<string, unknown> {
  try {
    // Gemini puts its error in a list.
    return Object([JSON.parse(body)].flat()[0]) as Record<string, unknown>;
  } catch {
    return {};
  }
}

/** What an error's body says, from the fields in which JSON APIs say it. */
export function wordsIn(body: string): string[] {
  const { error, message, detail, title } = errorBody(body) as Record<string, { message?: unknown }>;
  return [error?.message, message, detail, error, title].filter(
    (each): each is string => typeof each === 'string' && each !== '',
  );
}
