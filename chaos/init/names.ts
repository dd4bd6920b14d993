// What names suggest. They break ties between readings that fit what was observed, and choose what to ask. They excuse nothing.
import { isRecord } from '../core/garbage.js';

const READS =
  /^(get|find|fetch|load|read|list|lookup|check|validate|verify|query|quote|calculate|compute|is|has)$/;

const UNDOES =
  /^(cancel|undo|release|refund|remove|delete|clear|disconnect|revert|reverse|rollback|void|revoke|restore|compensate|un\w+)$/;

/** Verbs that belong together even with no noun in common. */
const OPPOSITES: Record<string, RegExp> = {
  refund: /charge|pay|withdraw|debit|capture/,
  release: /reserve|hold|lock|allocate/,
  void: /authori[sz]e/,
};

function words(name: string): string[] {
  return name.split(/(?<=[^A-Z_-])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[-_]/).map((word) => word.toLowerCase());
}

export function likeness(step: string, undo: string): number {
  const [verb, ...nouns] = words(undo);
  const shared = words(step).filter((word) =>
    nouns.some((noun) => noun.startsWith(word) || word.startsWith(noun)),
  );
  return (
    shared.length +
    Number(OPPOSITES[verb!]?.test(step.toLowerCase()) ?? false) +
    Number(verb === `un${words(step)[0]}`)
  );
}

export const soundsLikeRead = (name: string): boolean => READS.test(words(name)[0]!);

/** One that may also take what it asks for, as `getLock` does. */
export const mayTake = (name: string): boolean => /^(get|fetch|load)$/.test(words(name)[0]!);

export const soundsLikeUndo = (name: string): boolean => UNDOES.test(words(name)[0]!);

/** A message, a log line or a status. */
export function soundsHarmless(name: string): boolean {
  return words(name).some((word) =>
    /^(notify|notifications?|e?mail|sms|alert|log|audit|status|metrics?|analytics|track|publish|emit|receipt|confirmation)$/.test(
      word,
    ),
  );
}

/** The field by which a result seems to say that it is a failure, which is a reason to look for a better input. */
export function failedField(result: unknown): string | undefined {
  const says = ([key, value]: [string, unknown]): boolean =>
    /^(success|ok)$/.test(key)
      ? value === false
      : /status$|state$|^(outcome|result)$/i.test(key) &&
        /fail|error|cancel|reject|declin|roll|compensated/i.test(typeof value === 'string' ? value : '');
  return isRecord(result) ? Object.entries(result).find(says)?.[0] : undefined;
}
