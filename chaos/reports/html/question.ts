import { plural } from '../../core/printable.js';
import type { Question } from '../../core/question.js';
import { questionHeading, questionText, type QuestionRow } from '../question-text.js';
import { commandBox, FOLDER_FIELD } from './commands.js';
import { listLink, trialLink } from './links.js';
import { markup, type Markup } from './markup.js';

/** The name of the set of trials that raise a question. */
export const questionSet = ({ id }: Question): string => `the question ${id}`;

function content(question: Question, { key, label, lines }: QuestionRow): Markup {
  switch (key) {
    case 'source':
    case 'id':
      return markup`<div><code>${lines[0]}</code></div>`;
    case 'replay':
      return commandBox(key, label, question.trial, lines[0]);
    case 'accept':
      return commandBox(key, label, question.id, lines[0]);
    case 'trials':
      return markup`<a href="${listLink({ only: questionSet(question) })}">${plural(question.trials.length, 'trial')}</a>.
<a href="${trialLink(question.trial)}">Open the simplest</a>.`;
    default:
      return markup`${lines.map((line) =>
        question.answers.includes(line)
          ? markup`<span class="command"><code>${line}</code><button data-copy aria-label="Copy the line: ${label}">Copy</button></span>`
          : markup`<div>${line}</div>`,
      )}`;
  }
}

export function questionLink(question: Question, index: number): Markup {
  return markup`<a href="#question-${index + 1}">${questionHeading(question)}</a>`;
}

export function questionCard(question: Question, index: number): Markup {
  const rows = questionText(question).map(
    (row) => markup`<dt>${row.label}</dt><dd>${content(question, row)}</dd>`,
  );
  return markup`<article id="question-${index + 1}" class="card ${question.accepted ? 'accepted' : 'question'}">
<h3>${question.accepted ? markup`<span class="badge">Accepted</span>` : markup`<span class="mark" aria-hidden="true">?</span>`} ${questionHeading(question)}</h3>
<dl>${rows}</dl>${FOLDER_FIELD}</article>`;
}
