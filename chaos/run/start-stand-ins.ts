import { dirname } from 'node:path';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { castsOf } from '../stand-ins/cast.js';
import { StandIns, type Cast } from '../stand-ins/stand-ins.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Suite } from '../suite/suite.js';
import { expand } from './set-up-world.js';

export interface StandInOptions {
  /** These take the place of the suite's own stand-ins for their hosts. */
  instead?: Record<string, Cast>;
  /** Is given each host that is called, with the key that covers it. */
  called?: Map<string, string>;
}

/** `env` has the variables that a mock's URL may name. */
export async function startStandIns(
  host: Host,
  { definition, source, file }: Pick<LoadedSuite, 'source' | 'file'> & { definition: Partial<Suite> },
  env: Record<string, string>,
  { instead = {}, called }: StandInOptions = {},
): Promise<StandIns> {
  const { hosts = [], standIns: all = {} } = definition;
  const settings = Object.fromEntries(Object.entries(all).filter(([name]) => !instead[name]));
  const casts = await castsOf(settings, {
    folder: dirname(file),
    hosts,
    model: definition.model,
    fail: host.fail,
    expand: (text) => expand({ text }, env).text!,
  }).catch((cause: unknown) => {
    throw new UsageError(source, { cause });
  });
  const standIns = new StandIns({ ...casts, ...instead }, hosts, called);
  await standIns.listen(host);
  return standIns;
}
