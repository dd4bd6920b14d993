// Loaded into each Node process of a project's start script. The one that comes to `Worker.create` says how it was started.
import { renameSync, writeFileSync } from 'node:fs';
import type { TemporalServer } from '../servers/temporal.js';
import { catchWorkers } from './catch-workers.js';

export interface Started {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

export function probe(temporal: TemporalServer, reportFile: string): void {
  catchWorkers(temporal, () => {
    // Only now, since a launcher such as ts-node puts the real file there once it has started.
    const [, file = '', ...args] = process.argv;
    const draft = `${reportFile}.${process.pid}`;
    writeFileSync(draft, JSON.stringify({ file, args, env: process.env } satisfies Started));
    renameSync(draft, reportFile);
  });
}
