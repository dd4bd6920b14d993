#!/usr/bin/env node
import { CommanderError } from 'commander';
import { explain, Interruption, UsageError } from '../core/errors.js';
import { Secrets } from '../store/secrets.js';
import { errorText } from '../reports/error-text.js';

let code: number | undefined;

// A suite that calls process.exit(0) in this process must not pass for a run that passed.
process.on('exit', () => {
  if (code === undefined)
    console.error('saga-chaos: the process ended before the run did. Does the suite call process.exit?');
  process.exitCode = code ?? 3;
});
// A reader such as `head` may leave early; the run still has to clean up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await import('../worker/own-sdk.js');
  // Only now, so that it gets the right copy of the SDK.
  const { createProgram } = await import('./program.js');
  await createProgram((given) => (code = given)).parseAsync();
  code ??= 0;
} catch (error) {
  if (error instanceof CommanderError) code = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(errorText(`saga-chaos: ${new Secrets().mask(explain(error))}`));
    code = error instanceof UsageError ? 2 : error instanceof Interruption ? 130 : 3;
  }
}
// Temporal's workers and the suite's own servers would keep the process alive.
process.stdout.write('', () => process.exit());
