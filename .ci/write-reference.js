// Writes docs/reference.md from the code. test/unit/docs.test.ts fails when that page is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { createProgram } from '../dist/chaos/cli/program.js';
import { FAULT_KINDS } from '../dist/chaos/faults/kinds.js';
import { INVARIANTS } from '../dist/chaos/invariants/invariants.js';

export const PAGE = 'docs/reference.md';

/** The default depends on the machine's cores, and the page must not. */
const CONCURRENCY_DEFAULT = '8 for each core, up to 48';

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head, rows) => [row(head), `|${'---|'.repeat(head.length)}`, ...rows.map(row)].join('\n');

function keyTable(file, type) {
  const source = ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest, true);
  const { members } = source.statements.find(({ name }) => name?.text === type);
  const rows = members.map((member) => {
    const key = member.name.text;
    const comment = ts.getTextOfJSDocComment(member.jsDoc?.at(-1).comment);
    const byDefault = ts.getJSDocTags(member).find(({ tagName }) => tagName.text === 'default');
    const meaning = [comment, byDefault && `Default: ${byDefault.comment}.`];
    if (!meaning.some(Boolean)) throw new Error(`Give ${key} a comment in ${file}`);
    const parameters = member.parameters?.map(({ name }) => name.getText()).filter((name) => name !== 'this');
    return [
      code(parameters ? `${key}(${parameters.join(', ')})` : key),
      meaning.filter(Boolean).join(' ').replace(/\s+/g, ' '),
    ];
  });
  return table(['key', 'meaning'], rows);
}

function commandsIn(parent, path = []) {
  return parent.commands.flatMap((command) => {
    const names = [...path, command.name()];
    return command.commands.length > 0 ? commandsIn(command, names) : { name: names.join(' '), command };
  });
}

function meaningOf({ long, description, defaultValue, envVar }) {
  const byDefault = long === '--concurrency' && defaultValue ? CONCURRENCY_DEFAULT : defaultValue;
  const hasDefault = ['string', 'number'].includes(typeof byDefault);
  return (
    description + (hasDefault ? ` (default: ${byDefault})` : '') + (envVar ? `; or set ${code(envVar)}` : '')
  );
}

/** A flag is described under the first command that has it, and only named under the others. */
function commandSections() {
  const described = new Set();
  return commandsIn(createProgram(() => {})).map(({ name, command }) => {
    const [rows, named] = [[], []];
    for (const option of command.options) {
      const cells = [code(option.flags), meaningOf(option)];
      if (described.has(row(cells))) named.push(code(option.long));
      else rows.push(cells);
      described.add(row(cells));
    }
    const usage = `${name} ${command.usage().replace('[options]', '').trim()}`.trim();
    const parts = [
      `### ${name}`,
      `${code(usage)}: ${command.summary() || command.description()}.`,
      rows.length > 0 && table(['flag', 'meaning'], rows),
      named.length > 0 && `As above: ${named.join(', ')}.`,
    ];
    return parts.filter(Boolean).join('\n\n');
  });
}

function faultNeeds({ name, needs, target, optIn }) {
  const key = needs ?? (target === 'event' ? 'eventPath' : undefined);
  const other = { deploy: '--deploy-from', 'second-saga': 'together', 'world-change': 'changes' }[name];
  const [onSteps, onCompensations] = ['step', 'compensation'].map((role) => optIn?.({ role }));
  const optInText = onSteps ? '`faults`' : onCompensations && '`faults`, on a compensation';
  return [(key ?? other) && code(key ?? other), optInText].filter(Boolean).join(' and ');
}

function invariantNeeds({ needs = [], optIn }) {
  return [needs.map(code).join(' or '), optIn && '`checks`'].filter(Boolean).join(' and ');
}

export function reference() {
  return `<!-- Written from the code by \`npm run reference\`. Change the code, not this page. -->

# Reference

This page lists every key of a suite, command, flag, kind of fault and invariant. [Concepts](concepts.md) defines the words.

## Suite keys

[Suites](suites.md) shows how these are used.

${keyTable('chaos/suite/suite.ts', 'Suite')}

### webServer

${keyTable('chaos/core/web-server.ts', 'WebServer')}

### workerCommand

${keyTable('chaos/core/worker-command.ts', 'WorkerCommand')}

### eventPath

${keyTable('chaos/suite/event-path-options.ts', 'EventPathOptions')}

## Commands

Each follows \`npx saga-chaos\`, and prints examples with \`--help\`.

${commandSections().join('\n\n')}

## Faults

A kind is on by default unless the last column names what turns it on. [Faults](faults.md) says where each is tried.

${table(
  ['kind', 'what happens', 'needs'],
  FAULT_KINDS.map((kind) => [code(kind.name), kind.description, faultNeeds(kind)]),
)}

## Invariants

[How a trial is judged](judging.md#invariants) says what each counts as a violation, and what it cannot see.

${table(
  ['invariant', 'rule', 'needs'],
  INVARIANTS.map((invariant) => [code(invariant.name), invariant.description, invariantNeeds(invariant)]),
)}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, reference());
