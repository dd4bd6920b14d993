// What a journal shows of the things in it that could have come in another order.
import { entriesOf, type EntryOf, type Journal } from '../core/journal.js';
import { attemptId, type Point } from '../core/plan.js';

type Started = EntryOf<'attempt-started'>;

/** Of an activity or a message that occurs often, this many are moved, and the last. */
export const MOST_ALIKE = 5;
/** How many attempts back the cause of a message is looked for. */
const MOST_BEFORE_MESSAGE = 3;

/** The first few of each name, and the last. */
export function someOfEach<T extends { at: Point }>(all: T[]): T[] {
  const counts = new Map<string, number>();
  const last = new Map(all.map((each) => [each.at.activity, each]));
  return all.filter((each) => {
    const { activity } = each.at;
    counts.set(activity, (counts.get(activity) ?? 0) + 1);
    return counts.get(activity)! <= MOST_ALIKE || last.get(activity) === each;
  });
}

export class Races {
  /** First attempts, less those of local activities, which hold up their whole workflow. */
  readonly holdable: Started[];
  private readonly spans = new Map<string, { from: number; to: number }>();
  private readonly beforeMessages = new Set<string>();

  constructor(journal: Pick<Journal, 'entries'>) {
    const firsts = entriesOf(journal, 'attempt-started').filter(
      ({ at, local }) => at.attempt === 1 && !local,
    );
    this.holdable = someOfEach(firsts);
    const recent: string[] = [];
    for (const [index, entry] of journal.entries.entries()) {
      if (entry.type === 'attempt-started') {
        this.spans.set(attemptId(entry.at), { from: index, to: Infinity });
        if (!entry.local) recent.push(attemptId(entry.at));
      } else if (entry.type === 'attempt-ran' || entry.type === 'attempt-ended') {
        const span = this.spans.get(attemptId(entry.at));
        if (span) span.to = Math.min(span.to, index);
      } else if (entry.type === 'message' && entry.at.event !== 'start') {
        for (const id of recent.slice(-MOST_BEFORE_MESSAGE)) this.beforeMessages.add(id);
      }
    }
  }

  isBeforeMessage(at: Point): boolean {
    return this.beforeMessages.has(attemptId(at));
  }

  /** The attempts that neither wait for this one nor are waited for by it. */
  beside(one: Started): Started[] {
    const span = this.spans.get(attemptId(one.at))!;
    return this.holdable.filter((other) => {
      const { from, to } = this.spans.get(attemptId(other.at))!;
      const unordered = !one.follows.includes(other.at.activity) && !other.follows.includes(one.at.activity);
      return other !== one && (unordered || (from < span.to && span.from < to));
    });
  }
}
