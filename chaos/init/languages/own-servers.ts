// Finds which of the project's own programs the saga calls. Each local address that the code names first gets a
// stand-in, whose log shows whether it is called. A program that is then seen to listen there takes its place.
import type { WebServer } from '../../core/web-server.js';
import { addressOf, isLoopback, type Address } from '../../network/address.js';
import { MAIL_PORTS } from '../../protocols/smtp.js';
import { expand } from '../../run/set-up-world.js';
import { TEMPORAL_PORT } from '../../sandbox/destinations.js';
import { oneOrMore } from '../database-set-up.js';
import { allPrograms } from './candidates.js';
import { stringsIn } from './code.js';
import { tryUntil } from './find-worker.js';
import type { Program } from './language.js';
import type { Launcher, Tried } from './launcher.js';
import { projectFiles } from './project-files.js';
import { IS_URL, madeUpHost } from './settings.js';

/** On loopback, or at a name with no dot, as a Compose service has. */
const LOCAL_URL = /http:\/\/(127\.0\.0\.1|[\w-]+):(\d+)/g;

const keyOf = ({ host, port }: Address): string => `${isLoopback(host) ? 'localhost' : host}:${port}`;
const localIn = (text: string): Address[] =>
  [...text.matchAll(LOCAL_URL)].map(([, host, port]) => ({ host: host!, port: Number(port) }));

export class OwnServers {
  private readonly asked = new Set<string>();
  /** The variable that has the mock's URL. */
  private mock?: string;

  constructor(
    private readonly launcher: Launcher,
    private readonly worker: Tried,
  ) {}

  /** Gives a stand-in to each local address that nothing serves yet. */
  offerStandIns(): void {
    const { services, code, settings } = this.launcher;
    const texts = [
      ...stringsIn(code),
      ...settings.flatMap(({ sample, own }) => [sample, own].join(' ')),
      ...projectFiles('**/{application,config,settings}*.{yml,yaml,properties,toml,json}').map(
        ([, text]) => text,
      ),
    ];
    const served = [...this.worker.ports, ...this.webServers.map(({ port }) => port), TEMPORAL_PORT];
    const real = (services.hosts ?? []).map((each) => (each.includes(':') ? keyOf(addressOf(each)) : each));
    for (const address of texts.flatMap(localIn)) {
      const key = keyOf(address);
      if (!served.includes(address.port) && !real.some((each) => each === key || key.startsWith(`${each}:`)))
        services.standIns![key] ??= true;
    }
  }

  /** Gives each URL that has no value a host of its own. Returns how to take back those that then made no difference. */
  offerUrls(): ((helped: boolean) => void) | undefined {
    const { services, settings, session } = this.launcher;
    const names = settings
      .filter(({ name, fallback }) => IS_URL.test(name) && !fallback && !services.env?.[name])
      .flatMap(({ name }) =>
        /TEMPORAL|^(DATABASE|MYSQL|REDIS)_URL$/.test(name) || this.asked.has(name) ? [] : name,
      )
      .filter((name) => !this.webServers.some(({ urlVariable }) => urlVariable === name));
    if (names.length === 0) return undefined;
    for (const name of names) this.asked.add(name);
    services.env = {
      ...services.env,
      ...Object.fromEntries(names.map((name) => [name, `https://${madeUpHost(name)}`])),
    };
    return (helped) => {
      for (const name of names.filter((each) => !helped || !session.called.has(madeUpHost(each)))) {
        delete services.env![name];
        session.called.delete(madeUpHost(name));
      }
    };
  }

  /** Looks for a program for each stand-in of these kinds that was called. Says whether it found any. */
  async replaceStandIns(): Promise<boolean> {
    const { session, settings } = this.launcher;
    const before = session.called.size;
    for (const host of [...session.called.keys()]) {
      if (this.asked.has(host) || !session.called.has(host)) continue;
      this.asked.add(host);
      const variable = settings.find(({ name }) => madeUpHost(name) === host)?.name;
      const [address] = localIn(`http://${host}`);
      if (variable) await this.serveVariable(variable);
      else if (address && !MAIL_PORTS.includes(address.port)) await this.servePort(address.port);
    }
    return session.called.size < before;
  }

  /** An address in the suite's `env` counts as named, so it keeps its stand-in even if that was never called. */
  keepNamed(): void {
    const { services, session } = this.launcher;
    for (const key of Object.values(services.env ?? {})
      .flatMap(localIn)
      .map(keyOf))
      if (services.standIns![key]) session.called.set(key, key);
  }

  private get webServers(): WebServer[] {
    return [this.launcher.services.webServer ?? []].flat();
  }

  private isClient({ entries }: Program): boolean {
    const { code } = this.launcher;
    return code.reach(entries).some(code.usesSdk);
  }

  private mentions(
    program: Program,
    word: string,
    sources = this.launcher.code.reach(program.entries),
  ): boolean {
    const texts = [program.command, ...sources.map(({ root }) => root.text)];
    return texts.some((text) => new RegExp(`\\b${word}\\b`).test(text));
  }

  private async find(
    mayServe: (program: Program) => boolean,
    serves: (tried: Tried) => boolean,
  ): Promise<Tried | undefined> {
    const taken = [this.worker.program, ...this.webServers].map(({ command }) => command);
    const programs = allPrograms(this.launcher.code)
      .filter((program) => !taken.includes(program.command) && mayServe(program))
      // A web server's own variables are not expanded.
      .map(({ env, ...program }) => {
        const plain = Object.entries(env ?? {}).filter(([, value]) => !value.includes('$'));
        return { ...program, ...(plain.length > 0 && { env: Object.fromEntries(plain) }) };
      });
    // One that polls would take the tasks of the worker under test.
    const { found } = await tryUntil(
      this.launcher,
      programs,
      (each) => each.workflows.size === 0 && serves(each),
    );
    return found;
  }

  private add({ program }: Tried, where: Pick<WebServer, 'port' | 'urlVariable'>): void {
    const { services, settings, code } = this.launcher;
    const temporal = { TEMPORAL_ADDRESS: `localhost:${TEMPORAL_PORT}` };
    const readsUsual = settings.some(({ name }) => name in temporal);
    const own = this.isClient(program)
      ? { ...(readsUsual && temporal), ...expand(this.launcher.commandOf(program).env ?? {}, temporal) }
      : { ...program.env };
    const env = Object.keys(own).length > 0 ? own : undefined;
    const server = { command: program.command, ...where, timeout: code.language.timeout, env };
    services.webServer = oneOrMore([...this.webServers, server]);
  }

  private async servePort(port: number): Promise<void> {
    const { services, session } = this.launcher;
    const found = await this.find(
      (program) => program.isService === true || this.mentions(program, String(port)),
      ({ program, ports, takesPort }) =>
        ports.includes(port) || (takesPort === true && this.mentions(program, String(port), program.entries)),
    );
    if (!found) return;
    const ports = found.ports.includes(port) ? found.ports : [port];
    // It is ready once it listens on the port that it opens last.
    this.add(found, { port: ports.at(-1) });
    const isServed = (address: Address): boolean => ports.includes(address.port);
    for (const key of Object.keys(services.standIns!).filter((each) =>
      localIn(`http://${each}`).some(isServed),
    )) {
      delete services.standIns![key];
      session.called.delete(key);
    }
    for (const { name, fallback } of this.launcher.settings) {
      const url = services.env?.[name] ?? fallback ?? '';
      const [address] = localIn(url);
      if (address && isServed(address) && !isLoopback(address.host))
        services.env = { ...services.env, [name]: url.replace(address.host, '127.0.0.1') };
    }
  }

  /** With no port to go by, a server that listens on PORT and has nothing to do with Temporal is taken to be a mock. */
  private async serveVariable(name: string): Promise<void> {
    const { services, session, code } = this.launcher;
    if (this.mock) services.env![name] = `\${${this.mock}}`;
    else {
      const found = await this.find(
        (program) => this.mentions(program, 'PORT', program.entries) && !program.entries.some(code.usesSdk),
        ({ takesPort }) => takesPort === true,
      );
      if (!found) return;
      this.add(found, { urlVariable: (this.mock = name) });
      delete services.env![name];
    }
    session.called.delete(madeUpHost(name));
  }
}
