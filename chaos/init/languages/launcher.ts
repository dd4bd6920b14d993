// Tries a project's programs in the sandbox, and gives them the settings that they turn out to need.
import { resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain, UsageError } from '../../core/errors.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import { NotPolling } from '../../engines/command/await-polling.js';
import type { Listening } from '../../engines/command/command-process.js';
import { workflowNames, type Offered } from '../../engines/command/registered-names.js';
import { setUpWorld } from '../../run/set-up-world.js';
import type { Servers } from '../../suite/contexts.js';
import type { Services } from '../services.js';
import { withEnvironment, type Session } from '../start-project.js';
import { stringsIn } from './code.js';
import type { Code, Program, Setting } from './language.js';
import { IS_SECRET, settingsOf, temporalSettings, valuesToTry } from './settings.js';

const MOST_STARTS = 12;

/** What a program was seen to do. */
export interface Tried extends Listening {
  program: Program;
  workflows: Offered;
  activityQueues: string[];
  /** Why it is no worker of workflows. */
  problem?: string;
  /** All that it printed, if it ended. */
  output?: string;
}

export class Launcher {
  readonly settings: Setting[];
  private readonly tried = new Map<string, Tried>();
  private readonly built = new Set<string>();
  /** Any of these may be the name of a variable that the code reads in a way of its own. */
  private readonly strings: Set<string>;

  constructor(
    readonly session: Session,
    readonly code: Code,
    readonly services: Services,
  ) {
    this.settings = settingsOf(code);
    this.strings = new Set(stringsIn(code));
  }

  get builds(): string[] {
    return [...this.built];
  }

  commandOf({ command, env }: Program): WorkerCommand {
    const temporal = temporalSettings(this.code, this.settings);
    return {
      ...{ command, taskQueue: '', timeout: this.code.language.timeout, ...temporal },
      ...(env && { env: { ...env, ...temporal.env } }),
    };
  }

  /** Gives values to the variables that an error names, or else the next to one that it refuses. Says whether any changed. */
  mend(error: string): boolean {
    const words: string[] = error.match(/\w+/g) ?? [];
    const env = this.services.env ?? {};
    // Pydantic names a setting in lower case, on a line of its own, and without the variable's prefix.
    const lines = error.split('\n').map((line) => `_${line.trim().toUpperCase()}`);
    const isNamed = (name: string): boolean =>
      words.includes(name) || lines.some((line) => line.length > 3 && `_${name}`.endsWith(line));
    // A client library reads its key itself, so the project's code need not name that.
    const unlisted = words.filter(
      (word) => /^[A-Z][A-Z\d]*_[A-Z\d_]+$/.test(word) && (this.strings.has(word) || IS_SECRET.test(word)),
    );
    const named = [...this.settings, ...unlisted.map((name): Setting => ({ name }))].filter(
      ({ name }) => isNamed(name) && !/^(TEMPORAL_ADDRESS|PORT|(DATABASE|MYSQL|REDIS)_URL)$/.test(name),
    );
    const lacksDefault = (name: string): boolean =>
      !this.settings.find((each) => each.name === name)?.fallback;
    const unset = named.filter(({ name }) => !(name in env) && lacksDefault(name));
    const next = (unset.length > 0 ? unset : named).flatMap((setting) => {
      const { name } = setting;
      const values = valuesToTry(setting);
      const index = values.indexOf(env[name]!);
      const isGuess = index >= 0 && (lacksDefault(name) || IS_SECRET.test(name));
      const value = unset.length > 0 || isGuess ? values[index + 1] : undefined;
      return value === undefined ? [] : [[name, value] as const];
    });
    if (next.length > 0) this.services.env = { ...env, ...Object.fromEntries(next) };
    return next.length > 0;
  }

  /** Runs `prepare` commands on the project's stores, and then `look`. */
  async prepare<T>(more: Services, look: (servers: Servers) => T): Promise<Awaited<T>> {
    const { host, servers, cleanUps } = this.session;
    const connection = await Connection.connect({ address: servers.temporal.address });
    const before = this.services.env;
    for (let starts = 1; ; starts++) {
      const mark = cleanUps.mark();
      const definition = { ...this.services, webServer: undefined, ...more };
      try {
        return await look(
          await setUpWorld(host, servers, connection, { definition, source: 'init', file: resolve('init') }),
        );
      } catch (error) {
        if (starts < MOST_STARTS && this.mend(explain(error))) continue;
        this.services.env = before;
        throw error;
      } finally {
        await cleanUps.run(mark);
      }
    }
  }

  async build({ build }: Program): Promise<void> {
    if (!build || this.built.has(build)) return;
    this.session.host.say(`Building with \`${build}\``);
    await this.prepare({ prepare: build, migrations: undefined, seeds: undefined }, () => {}).catch(
      (error: unknown) => {
        throw new UsageError(
          `${explain(error)}\nA sandbox cannot download, so first run that once without -o.`,
        );
      },
    );
    this.built.add(build);
  }

  /** Starts a program, and stops it once it is seen to be a worker or a server. */
  async try(program: Program): Promise<Tried> {
    const key = JSON.stringify([program.command, program.env]);
    if (this.tried.has(key)) return this.tried.get(key)!;
    await this.build(program);
    this.session.host.say(`Starting \`${program.command}\``);
    const { services } = this;
    const { env, migrations } = services;
    const [{ called }, known] = [this.session, new Set(this.session.called.keys())];
    const refused: string[] = [];
    // A library that fetches its newest data as it loads can do without that, but not with a reply that is made up.
    function refuseDownloads(): boolean {
      const hosts = [...called].flatMap(([host, key]) => (key === '*' && !known.has(host) ? host : []));
      for (const host of hosts) services.standIns![host] = { replies: { 'GET /*': 404 } };
      for (const host of hosts) called.set(host, host);
      return refused.length < refused.push(...hosts);
    }
    let tried = await this.start(program);
    for (let starts = 1; starts < MOST_STARTS && tried.problem; starts++) {
      // A program's help may name every variable that it has.
      const [error] = tried.output?.split(/^\s*usage/im) ?? [];
      if (tried.problem.startsWith('seeds:')) {
        this.session.host.say(tried.problem);
        services.seeds = undefined;
      } else if (!error || !(this.mend(error) || refuseDownloads())) {
        // An application that migrates as it starts finds the tables of its SQL files in its way.
        if (!services.migrations || !(error || tried.problem.startsWith('migrations:'))) break;
        services.migrations = undefined;
      }
      tried = await this.start(program);
    }
    if (tried.output !== undefined) Object.assign(services, { env, migrations });
    for (const host of tried.output === undefined ? [] : refused) {
      delete services.standIns![host];
      called.delete(host);
    }
    this.tried.set(key, tried);
    return tried;
  }

  private async start(program: Program): Promise<Tried> {
    // A stand-in would hold a port that this program may want.
    const hosted = Object.entries(this.services.standIns ?? {}).filter(([name]) => !name.includes(':'));
    const definition = {
      ...{ ...this.services, standIns: Object.fromEntries(hosted) },
      ...{ workerCommand: this.commandOf(program), workflow: '', steps: {} },
    };
    const suite = {
      name: 'init',
      source: 'init',
      file: resolve('init'),
      workerFiles: [],
      inputs: {},
      definition,
    };
    try {
      return await withEnvironment(this.session, suite, async ({ command, suite: { world } }) => ({
        workflows: await workflowNames(command!.proxy, world.client),
        activityQueues: [...command!.proxy.polled.activity],
        ...{ program, ...command!.listening() },
      }));
    } catch (error) {
      const seen = error instanceof NotPolling ? error.seen : { ports: [], activityQueues: [] };
      return { program, workflows: new Map(), problem: explain(error), ...seen };
    }
  }
}
