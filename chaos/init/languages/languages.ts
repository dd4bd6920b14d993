import { statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { readText } from '../package.js';
import { ParsedCode } from './code.js';
import { go } from './go.js';
import { java } from './java.js';
import type { Code } from './language.js';
import { python } from './python.js';
import { NOT_OWN } from './project-files.js';

const LANGUAGES = [python, go, java];
const TESTS = '**/{test_*.py,*_test.py,*_test.go,conftest.py}';
const MOST_BYTES = 300_000;

export type OtherProject = Code;

/** The language with the most files in the current folder that use Temporal, if any has one. */
export function otherProject(): OtherProject | undefined {
  const projects = LANGUAGES.map((language) => {
    const files = globSync(`**/*.${language.extension}`, { ignore: [NOT_OWN, TESTS] }).sort();
    const small = files.filter((file) => statSync(file).size < MOST_BYTES);
    return new ParsedCode(
      language,
      small.map((file) => [file, readText(file)]),
    );
  });
  const size = ({ sources, usesSdk }: Code): number => sources.filter(usesSdk).length;
  return projects.filter((each) => size(each) > 0).sort((a, b) => size(b) - size(a))[0];
}
