import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** A file that a release wrote. See test/released/README.md. */
export const released = (release, name) => resolve('test/released', release, name);

export const readReleased = (release, name) => readFileSync(released(release, name), 'utf8');

export const RELEASES = ['1762d3b', '0347113'];
