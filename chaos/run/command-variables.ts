import { devNull } from 'node:os';
import type { CommandOptions } from '../engines/command/command-worker.js';
import type { Suite } from '../suite/suite.js';
import { expand } from './set-up-world.js';

/** These values depend on which copy of the worker gets them. */
const OF_A_COPY = /\$\{(TEMPORAL_\w+|PORT|\w+\.(hostname|port))[.}]/;

function inherited(): NodeJS.ProcessEnv {
  // The user's own settings lead to their own server, and may turn TLS on.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_')),
  );
  const direct = [env.no_proxy ?? env.NO_PROXY, '127.0.0.1', 'localhost'].filter(Boolean).join();
  return {
    ...env,
    ...{ no_proxy: direct, NO_PROXY: direct },
    TEMPORAL_CONFIG_FILE: devNull,
    // SDKs take a workflow task of a second or two for a deadlock, and on a busy machine any may be that slow.
    TEMPORAL_DEBUG: '1',
    // Or the log of a worker that is killed would be empty.
    PYTHONUNBUFFERED: '1',
  };
}

/** The environment of the suite's `workerCommand`. `env` has the variables that the harness and the suite set. */
export function commandVariables(
  definition: Pick<Suite, 'env' | 'workerCommand'>,
  env: Record<string, string>,
): CommandOptions['environment'] {
  const again = Object.entries(definition.env ?? {}).filter(([, value]) => OF_A_COPY.test(value));
  const templates = { ...Object.fromEntries(again), ...definition.workerCommand?.env };
  return async (own, reroute) => {
    const known = { ...own, ...(await reroute(env)), TEMPORAL_ADDRESS: own.TEMPORAL_ADDRESS! };
    const given = await reroute(expand(templates, known), own.TEMPORAL_ADDRESS);
    return { ...inherited(), ...known, ...given, TEMPORAL_ADDRESS: own.TEMPORAL_ADDRESS };
  };
}
