/** What a journal cannot settle. A trial that has one, and breaks no invariant, is unproven. */
export interface Doubt {
  /** The fact that is missing. Questions are grouped by it. */
  topic: 'repeat' | 'undo' | 'optional' | 'declined' | 'stays' | 'extra' | 'unseen' | 'made-up' | 'misled';
  /** The invariant that hangs on it. */
  invariant: string;
  /** The activity or the call that an answer has to name. */
  about: string;
  activity: string;
  /** What was observed, as whole sentences that claim nothing more. */
  seen: string;
  /** For `undo`: the step that the activity may undo. */
  step?: string;
  /** For a stand-in's reply: its key in `standIns`, and the call. */
  standIn?: { name: string; call: string };
}

/** A suite's doubts on one topic, and the lines of the suite that would settle them. */
export interface Question {
  /** Stable across runs. */
  id: string;
  suite: string;
  text: string;
  /** The harmless one first. */
  answers: string[];
  /** What to do for each answer, as whole sentences that quote those lines. */
  ifSo: string;
  ifNot: string;
  /** One sentence or two for each of `about`. */
  seen: string[];
  about: string[];
  /** For `undo`: the steps that those may undo. */
  steps?: string[];
  invariants: string[];
  /** The smallest trial that raises it, and all that do. */
  trial: string;
  trials: string[];
  activity: string;
  /** `file:line` in the user's workflow, as in a finding. */
  source?: string;
  /** The reason for which the user took the harmless answer. */
  accepted?: string;
  /** What is new, if the user accepted a question with this id. */
  notAccepted?: string;
  replay: string;
  /** The command that takes the harmless answer. */
  accept: string;
}
