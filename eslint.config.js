import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const forbid = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

const harness = {
  regex: '(^|/)(chaos|suites)/|^saga-chaos/harness',
  message: 'Production code must not load the harness or the suites.',
};

const deterministic = {
  regex: '^(?!\\.|@temporalio/(workflow|common)$|zod$|@noble/hashes/)|(^|/)activities/',
  allowTypeImports: true,
  message: 'Workflow code is deterministic: it loads neither activities nor I/O libraries.',
};

const libraryInternals = {
  regex: '^(\\.\\./){3}(workflows|activities)/(?!index\\.js$)',
  message: "The demos use the library's public API, as a user's saga does.",
};

export default defineConfig(
  { ignores: ['dist', '**/.saga-chaos', '**/.venv', '**/.postgres'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['**/*.{js,mjs}'],
    languageOptions: { globals: { console: 'readonly', process: 'readonly' } },
  },
  {
    files: ['{workflows,activities,chaos,suites,bench}/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'max-lines': ['error', 250],
    },
  },
  {
    files: ['**/*.cjs'],
    languageOptions: { sourceType: 'commonjs', globals: { process: 'readonly' } },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
  forbid(['workflows/**'], harness, deterministic),
  forbid(['activities/**'], harness),
  forbid(['chaos/**'], {
    regex: '(^|/)(workflows|activities|suites)/',
    message: 'The harness knows no particular saga, nor the saga library.',
  }),
  // The command also serves a production outbox.
  forbid(['chaos/cli/event-actions.ts'], {
    regex: '(^|/)(workflows|suites|activities(?!/index\\.js$))/',
    message: "It uses the library's public API.",
  }),
  forbid(['suites/**'], {
    regex: '(^|/)chaos/(?!index\\.js$)',
    message: "The bundled suites use the harness's public API, as a user's suite does.",
  }),
  forbid(['suites/{order,lead,wholesale}/activities/**'], harness, libraryInternals),
  forbid(['suites/{order,lead,wholesale}/workflows/**'], harness, libraryInternals, deterministic),
);
