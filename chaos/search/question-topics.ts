// The words of each topic's question, and the lines of the suite that answer it.
import { groupBy } from '../core/group-by.js';
import { inWords } from '../core/printable.js';
import type { Doubt, Question } from '../core/question.js';
import type { SuiteCoverage } from '../core/report.js';
import { partsOf } from '../core/stand-in.js';
import { EFFECTS_LINE, listLine, standInsLine, stepsLine } from './suite-lines.js';

const MOST_NAMED = 4;

export interface Asked {
  suite: SuiteCoverage;
  about: string[];
  doubts: Doubt[];
  /** All that the suite is asked about. */
  topics: string[];
}

type Wording = Pick<Question, 'text' | 'answers' | 'ifSo' | 'ifNot'>;

/** A heading names only so many. The answers have them all. */
function named(names: string[]): string {
  if (names.length <= MOST_NAMED) return inWords(names);
  return inWords([...names.slice(0, MOST_NAMED - 1), `${names.length - MOST_NAMED + 1} more`]);
}

const pronoun = ({ about }: Asked, one = 'it', several = 'them'): string =>
  about.length > 1 ? several : one;

const put = (line: string): string => `Put this in the suite: ${line}`;

/** It repeats what the suite has, so that it can take the old line's place. */
function added({ suite, about }: Asked, key: keyof NonNullable<SuiteCoverage['lists']>): string {
  return listLine(key, [...(suite.lists?.[key] ?? []), ...about]);
}

/** Several topics are answered by `harmless`, and each line would take the last one's place. */
function putHarmless({ topics }: Asked, line: string): string {
  return ['optional', 'stays', 'extra'].filter((topic) => topics.includes(topic)).length > 1
    ? `Put this in the suite, and keep any names that another question adds to it: ${line}`
    : put(line);
}

function giveEffects({ suite }: Asked): string {
  const how = suite.judgedFrom === 'effects' ? "have the suite's `effects`" : 'give the suite a function to';
  return `${how} read what your services hold for a trial: ${EFFECTS_LINE}`;
}

function repeat(asked: Asked): Wording {
  const line = added(asked, 'idempotent');
  return {
    text: `is it safe for ${named(asked.about)} to run twice?`,
    answers: [line, EFFECTS_LINE],
    ifSo: put(line),
    ifNot: `Make ${pronoun(asked)} safe, as with an idempotency key. So that this can be checked, ${giveEffects(asked)}`,
  };
}

function undo(asked: Asked): Wording {
  const { suite, about, doubts } = asked;
  const pairs = [...groupBy(doubts, ({ step }) => step!)].map(
    ([step, same]) => [step, [...new Set(same.map((doubt) => doubt.about))].sort()] as const,
  );
  const undone = pairs.map(([step, undos]) => [step, undos.length > 1 ? undos : undos[0]!] as const);
  const yes = stepsLine({ ...suite.steps, ...Object.fromEntries(undone) });
  const no = stepsLine({ ...suite.steps, ...Object.fromEntries(about.map((name) => [name, null])) });
  const clauses = pairs.map(
    ([step, undos]) => `${undos.length > 1 ? 'do' : 'does'} ${named(undos)} undo ${step}`,
  );
  return {
    text: `${named(clauses)}?`,
    answers: [yes, no],
    ifSo:
      pairs.length + about.length > 2
        ? `Put this in the suite, without any pair that is wrong: ${yes}`
        : put(yes),
    ifNot: `List ${pronoun(asked, 'it as a step of its', 'them as steps of their')} own: ${no}`,
  };
}

function optional(asked: Asked): Wording {
  const kept = (asked.suite.lists?.harmless ?? []).filter((name) => !asked.about.includes(name));
  const [yes, no] = [added(asked, 'harmless'), listLine('harmless', kept)];
  return {
    text: `may the saga complete without ${named(asked.about)}?`,
    answers: [yes, no],
    ifSo: putHarmless(asked, yes),
    ifNot: `Have the workflow fail when ${pronoun(asked, 'that step', 'one of those steps')} does. Until then, this line makes it a finding: ${no}`,
  };
}

function declined(asked: Asked): Wording {
  const line = added(asked, 'declines');
  return {
    text: `did ${named(asked.about)} say no without having an effect?`,
    answers: [line, EFFECTS_LINE],
    ifSo: put(line),
    ifNot: `Have the workflow undo ${pronoun(asked)} too. Or ${giveEffects(asked)}`,
  };
}

function stays(asked: Asked): Wording {
  const line = added(asked, 'harmless');
  return {
    text: `may ${named(asked.about)} stay in effect when the saga is undone?`,
    answers: [line, EFFECTS_LINE],
    ifSo: putHarmless(asked, line),
    ifNot: `Have a compensation undo ${pronoun(asked)}, and name that in \`steps\`. If one already does, ${giveEffects(asked)}`,
  };
}

function extra(asked: Asked): Wording {
  const line = added(asked, 'harmless');
  return {
    text: `is it harmless that a saga completed with other writes than it makes with no fault, at ${named(asked.about)}?`,
    answers: [line],
    ifSo: putHarmless(asked, line),
    ifNot:
      'Have the activity throw when a call of its fails, so that it does not go on with a part of the answer.',
  };
}

function unseen(asked: Asked): Wording {
  return {
    text: `can the suite read whether ${named(asked.about)} had ${pronoun(asked, 'its', 'their')} effect?`,
    answers: [EFFECTS_LINE],
    ifSo: `How the saga ended hangs on that, so ${giveEffects(asked)}`,
    ifNot: `Check by hand that the saga is right either way, and accept this question.`,
  };
}

/** The suite's stand-ins, with the user's word that the replies in doubt are as the real ones. */
function vouchedFor({ suite, doubts }: Asked): string {
  const standIns = { ...suite.standIns };
  for (const { name, call } of doubts.flatMap(({ standIn }) => standIn ?? [])) {
    const { source, replies } = partsOf(standIns[name] ?? true);
    standIns[name] = { ...(source !== true && { source }), replies: { ...replies, [call]: {} } };
  }
  return standInsLine(standIns);
}

const BETTER_SOURCE =
  'give the stand-in your mock, an OpenAPI document, or a recording from `npx saga-chaos record`';

function madeUp(asked: Asked): Wording {
  const line = vouchedFor(asked);
  return {
    text: `would the saga go the same way on the real ${pronoun(asked, 'reply', 'replies')} to ${named(asked.about)}?`,
    answers: [line],
    ifSo: put(line),
    ifNot: `Write the fields that the saga reads between those braces, or ${BETTER_SOURCE}.`,
  };
}

function misled(asked: Asked): Wording {
  const line = vouchedFor(asked);
  return {
    text: `would the real ${pronoun(asked, 'reply', 'replies')} to ${named(asked.about)} have kept the saga right?`,
    answers: [line],
    ifSo: `To have that checked, write the real reply under \`replies\` in \`standIns\`, or ${BETTER_SOURCE}.`,
    ifNot: `This line makes it a finding: ${line}`,
  };
}

/** In the order in which they are asked. */
export const TOPICS: Record<Doubt['topic'], (asked: Asked) => Wording> = {
  undo,
  repeat,
  optional,
  declined,
  stays,
  extra,
  unseen,
  misled,
  'made-up': madeUp,
};
