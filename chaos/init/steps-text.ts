// The suite's lines on its steps. A line that would excuse a violation is live only if it was observed.
import { codeOf, comment, keyText, quoted } from './code-text.js';
import { undoesNothing, type Pairing } from './pair-steps.js';

function remark(pairing: Pairing, step: string): string | undefined {
  const { steps, byName, doubted, mayRead, mayStay, carriedOn } = pairing;
  const undo = Object.hasOwn(doubted, step) && doubted[step];
  if (undo) return `QUESTION: ${undo} ran after a failure. If it undoes ${step}, put ${quoted(undo)} here.`;
  if (byName.includes(step))
    return `GUESS: ${String(steps[step])} never ran. By its name, it undoes ${step}.`;
  const isAsked = [...mayRead, ...mayStay, ...carriedOn].includes(step) || undoesNothing(pairing);
  return steps[step] || isAsked ? undefined : `QUESTION: nothing was seen to undo ${step}. Does anything?`;
}

/** A list with its guesses commented out. `live`: what it holds without them, if it is there at all. */
function listLines(
  key: string,
  live: string[] | undefined,
  guessed: string[],
  question: string,
  first = '',
): string[] {
  if (guessed.length === 0) return live ? [`${key}: ${codeOf(live)},`] : [];
  const asked = comment(`QUESTION: ${question} If so, ${first}uncomment the next line.`);
  if (!live) return [asked, comment(`${key}: ${codeOf(guessed)},`)];
  const items = (names: string[]): string => `${names.map(quoted).join(', ')},`;
  const lines = [...(live.length > 0 ? [items(live)] : []), asked, comment(items(guessed))];
  return [`${key}: [`, ...lines.map((line) => `  ${line}`), '],'];
}

function harmlessLines(pairing: Pairing, completes: boolean): string[] {
  const { steps, carriedOn, mayStay } = pairing;
  // With no `harmless`, the run asks about what the saga goes without. With one, it calls that a finding.
  if (carriedOn.length > 0) {
    const optional = carriedOn.filter((step) => steps[step] === null);
    const names = [...new Set([...optional, ...mayStay])];
    const question = `the saga carried on when ${carriedOn.join(' or ')} failed. May it go without ${names.join(', ')}?`;
    return listLines('harmless', undefined, names, question);
  }
  if (undoesNothing(pairing))
    return Object.keys(steps).length < 2
      ? []
      : [
          comment(
            'QUESTION: no step was seen to be undone. Must a run that fails leave nothing behind? If so, uncomment the next line.',
          ),
          comment('allOrNothing: true,'),
        ];
  // The steps that were never reached may be optional.
  if (!completes || !Object.values(steps).includes(null)) return [];
  return [
    comment('The steps that may stay when the saga is undone, or be missing when it completes.'),
    ...listLines('harmless', [], mayStay, `may ${mayStay.join(', ')} stay when the saga is undone?`),
  ];
}

export function stepLines(pairing: Pairing, completes = true): string[] {
  const { steps, reads, mayRead, unpaired } = pairing;
  const entries = Object.entries(steps).map(([step, undo]) => {
    const said = remark(pairing, step);
    return `  ${keyText(step)}: ${codeOf(undo)},${said ? ` ${comment(said)}` : ''}`;
  });
  return [
    ...(entries.length > 0
      ? [comment('Each step, and the activity that undoes it.'), 'steps: {', ...entries, '},']
      : []),
    ...unpaired.map((name) => comment(`QUESTION: ${name} ran after a failure. Does it undo a step?`)),
    ...harmlessLines(pairing, completes),
    ...(reads.length > 0 ? [comment(`Each call of ${reads.join(', ')} was seen to be a read.`)] : []),
    ...listLines(
      'reads',
      reads.length > 0 ? reads : undefined,
      mayRead,
      `can ${mayRead.join(', ')} only read?`,
      'take that out of steps, and ',
    ),
  ];
}
