import { hash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { installOnce } from '../../dist/chaos/servers/install.js';
import { fixture } from './cli.ts';
import { project, tutorialProject } from './project.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');

/** A virtual environment with the packages of that file. It is kept in the servers' cache. */
export const pythonEnvironment = (requirements) =>
  installOnce(`test-python-${hash('sha256', read(requirements)).slice(0, 8)}`, async (prefix) => {
    await execa('python3', ['-m', 'venv', '--clear', prefix]);
    await execa(join(prefix, 'bin/python'), ['-m', 'pip', 'install', '--requirement', requirements]);
  });

/** The Python saga as a user's project, with its packages in `.venv`. */
export async function pythonProject(parent, more = {}) {
  const venv = await pythonEnvironment(fixture('python/requirements.txt'));
  const files = readdirSync(fixture('python')).map((name) => [name, read(fixture('python'), name)]);
  const service = read(tutorialProject(parent, { fixed: false }), 'travel-service.mjs');
  const folder = project(parent, { ...Object.fromEntries(files), 'travel-service.mjs': service, ...more });
  symlinkSync(venv, join(folder, '.venv'));
  return folder;
}
