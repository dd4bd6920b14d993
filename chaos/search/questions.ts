import { acceptCommand, commandsFor } from '../core/commands.js';
import { groupBy } from '../core/group-by.js';
import type { Doubt, Question } from '../core/question.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { unique } from '../core/unique.js';
import { smallerFirst } from './findings.js';
import { TOPICS } from './question-topics.js';

export function questionId(suite: string, topic: string): string {
  return `${suite}/question/${topic}`;
}

/** Each doubt with its trial, the best examples first. A trial that also breaks an invariant would distract. */
function doubtsIn(trials: Trial[]): (Doubt & { trial: Trial })[] {
  const isViolated = ({ verdict }: Trial): number => Number(verdict === 'violated');
  return trials
    .filter(({ doubts }) => doubts?.length)
    .sort((a, b) => isViolated(a) - isViolated(b) || smallerFirst(a, b))
    .flatMap((trial) => trial.doubts!.map((doubt) => ({ ...doubt, trial })));
}

/** `folder` is the run's, or absent for the default place. */
export function questionCommands(
  { id, trial }: Pick<Question, 'id' | 'trial'>,
  folder?: string,
): Pick<Question, 'replay' | 'accept'> {
  return { replay: commandsFor(folder)(trial).replay, accept: acceptCommand(id, folder) };
}

/** One question for each suite and topic. */
export function questionsIn(
  { suites, trials }: Pick<Report, 'suites' | 'trials'>,
  folder?: string,
): Question[] {
  return suites.flatMap((suite) => {
    const byTopic = groupBy(
      doubtsIn(trials.filter((trial) => trial.suite === suite.name)),
      ({ topic }) => topic,
    );
    return Object.entries(TOPICS).flatMap(([topic, word]) => {
      const doubts = byTopic.get(topic);
      if (!doubts) return [];
      const about = unique(doubts.map((doubt) => doubt.about)).sort();
      const steps = unique(doubts.flatMap(({ step }) => step ?? [])).sort();
      const example = { id: questionId(suite.name, topic), trial: doubts[0].trial.id };
      return {
        ...example,
        suite: suite.name,
        ...word({ suite, about, doubts, topics: [...byTopic.keys()] }),
        seen: about.map((name) => doubts.find((doubt) => doubt.about === name)!.seen),
        about,
        steps: steps.length > 0 ? steps : undefined,
        invariants: unique(doubts.map(({ invariant }) => invariant)),
        trials: unique(doubts.map(({ trial }) => trial.id)),
        activity: doubts[0].activity,
        ...questionCommands(example, folder),
      };
    });
  });
}

/** The few trials that between them raise all that is still asked: the smallest for each name. */
export function examplesOfOpenQuestions({ trials, questions }: Report): Set<Trial> {
  const open = new Set(questions.flatMap(({ id, accepted }) => (accepted ? [] : id)));
  const asked = doubtsIn(trials).filter(({ trial, topic }) => open.has(questionId(trial.suite, topic)));
  const alike = groupBy(asked, ({ trial, topic, about, step }) =>
    JSON.stringify([trial.suite, topic, about, step]),
  );
  return new Set([...alike.values()].map(([first]) => first.trial));
}
