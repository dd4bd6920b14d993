import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** A file that the release wrote. See test/released/README.md. */
export const released = (name) => resolve('test/released/1762d3b', name);

export const readReleased = (name) => readFileSync(released(name), 'utf8');
