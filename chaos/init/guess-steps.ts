import type { Steps } from '../core/journal.js';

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
  return name.split(/(?=[A-Z])|[-_]/).map((word) => word.toLowerCase());
}

function likeness(step: string, undo: string): number {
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

/** Pairs steps with their compensations by name, the closest names first. */
export function guessSteps(activities: string[]): { steps: Steps; reads: string[]; unpaired: string[] } {
  const reads = activities.filter((name) => READS.test(words(name)[0]!));
  const undos = activities.filter((name) => UNDOES.test(words(name)[0]!));
  const forward = activities.filter((name) => !reads.includes(name) && !undos.includes(name));

  const steps: Steps = Object.fromEntries(forward.map((name) => [name, null]));
  const unpaired = new Set(undos);
  const pairs = forward.flatMap((step) => undos.map((undo) => ({ step, undo, score: likeness(step, undo) })));
  for (const { step, undo, score } of pairs.sort((a, b) => b.score - a.score)) {
    if (score > 0 && steps[step] === null && unpaired.delete(undo)) steps[step] = undo;
  }
  return { steps, reads, unpaired: [...unpaired] };
}
