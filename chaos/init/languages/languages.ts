import { statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { readText } from '../package.js';
import { go } from './go.js';
import { java } from './java.js';
import { filesWith, type Language, type Sources } from './language.js';
import { python } from './python.js';

const LANGUAGES = [python, go, java];
const SKIPPED = [
  '**/{node_modules,site-packages,venv,vendor,target,build,test,tests}/**',
  '**/{test_*.py,*_test.py,*_test.go,conftest.py}',
];
const MOST_BYTES = 300_000;

export interface OtherProject {
  language: Language;
  sources: Sources;
}

/** The language with the most files in the current folder that use Temporal, if any has one. */
export function otherProject(): OtherProject | undefined {
  const projects = LANGUAGES.map((language) => {
    const files = globSync(`**/*.${language.extension}`, { ignore: SKIPPED }).sort();
    const small = files.filter((file) => statSync(file).size < MOST_BYTES);
    return {
      language,
      sources: new Map(small.map((file) => [file, readText(file).replaceAll('\r\n', '\n')])),
    };
  });
  const size = ({ language, sources }: OtherProject): number => filesWith(sources, language.sdk).length;
  return projects.filter((each) => size(each) > 0).sort((a, b) => size(b) - size(a))[0];
}
