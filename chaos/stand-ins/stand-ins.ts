import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Host } from '../core/host.js';
import { MAIL_CALL, MAIL_PATH } from '../core/mail.js';
import type { StandInRecord } from '../core/stand-in.js';
import type { Address } from '../network/address.js';
import { listen } from '../network/listen.js';
import { standInName, type StandInRoutes } from '../network/stand-in-name.js';
import { isTelemetry } from '../protocols/http/http.js';
import { endToEnd, intercept, type Upstream } from '../protocols/http/interceptor.js';
import { read, shapeOf, type Asked } from './asked.js';
import { withLedger, type Service } from './ledger.js';

/** Makes a host's service anew, with nothing written to it. `trial` is absent for the calls that belong to none. */
export type Cast = (trial?: string) => Service;

/** One call's way to a stand-in. */
export interface StandInCall extends Pick<Upstream, 'dispatcher'> {
  /** Set once it has answered. */
  record?: StandInRecord;
}

/** What one trial sees of the stand-ins. Gives nothing for an address that has none. */
export type TrialStandIns = (target: Address) => StandInCall | undefined;

/** The service that all workers share is begun again after so many calls, so that it does not grow without end. */
const MOST_SHARED_CALLS = 1000;
const MOST_NAMED = 5;

/** A mail server's reply says only that it took the message, so nothing in it is made up. */
function serviceOf(cast: Cast, trial?: string): Service {
  const service = cast(trial);
  return withLedger((asked, origin) =>
    asked.path === MAIL_PATH
      ? { reply: { status: 200, headers: {}, body: Buffer.from('OK') } }
      : service(asked, origin),
  );
}

/** A suite's stand-ins. Each trial has its own copy of their state, so trials cannot see each other's writes. */
export class StandIns {
  readonly routes: StandInRoutes;
  private readonly unjudged = new Set<string>();
  private readonly keyed = new Set<string>();
  private readonly scripted = new Set<string>();

  constructor(
    private readonly casts: Record<string, Cast>,
    hosts: string[] = [],
    /** The hosts that were called, each with the key that covers it. */
    private readonly called = new Map<string, string>(),
  ) {
    this.routes = { ports: {}, real: hosts };
  }

  get notes(): string[] {
    const unused = Object.keys(this.casts).filter((name) => ![...this.called.values()].includes(name));
    const lists = {
      'Sent to a stand-in from outside any activity, so neither faulted nor judged': [...this.unjudged],
      'Taken to honour idempotency keys, as their stand-ins do': [...this.keyed],
      'Played by the scripted model, so the paths that other answers would take were not tried': [
        ...this.scripted,
      ],
      'Stand-ins that were never called': unused,
    };
    return Object.entries(lists).flatMap(([title, names]) =>
      names.length > 0
        ? `${title}: ${names.sort().slice(0, MOST_NAMED).join(', ')}${names.length > MOST_NAMED ? ' and more' : ''}.`
        : [],
    );
  }

  forTrial(trial: string): TrialStandIns {
    const services = new Map<string, Service>();
    return (target) => {
      const name = standInName(Object.keys(this.casts), target, this.routes.real);
      if (name === undefined) return undefined;
      // A key with `*` covers several services.
      const host = name.includes('*') ? target.host : name;
      if (!services.has(host)) services.set(host, serviceOf(this.casts[name]!, trial));
      return this.callTo(name, services.get(host)!);
    };
  }

  /** Opens the ports for the calls that belong to no trial, such as those that a worker makes as it starts. */
  async listen({ onClose }: Pick<Host, 'onClose'>): Promise<void> {
    for (const [name, cast] of Object.entries(this.casts)) {
      let [shared, calls] = [serviceOf(cast), 0];
      const service = (asked: Asked, origin: string): ReturnType<Service> => {
        if (++calls % MOST_SHARED_CALLS === 0) shared = serviceOf(cast);
        if (asked.writes && !isTelemetry(asked.path, asked.headers))
          this.unjudged.add(
            `${asked.path === MAIL_PATH ? MAIL_CALL : shapeOf(asked)} at ${new URL(origin).host}`,
          );
        return shared(asked, origin);
      };
      const portFor = async (scheme: string): Promise<number> => {
        const server = createServer((incoming, outgoing) => {
          const upstream = { ...this.callTo(name, service), origin: `${scheme}://${incoming.headers.host}` };
          intercept(incoming, outgoing, upstream, {}).catch(() => outgoing.destroy());
        });
        onClose(() => server.close().closeAllConnections());
        return (await listen(server)).port;
      };
      this.routes.ports[name] = { http: await portFor('http'), https: await portFor('https') };
    }
  }

  private callTo(name: string, service: Service): StandInCall {
    const call: StandInCall = {
      dispatcher: {
        request: async ({ origin, method, path, headers, body }) => {
          const bytes = body instanceof Readable ? await buffer(body) : (body ?? Buffer.alloc(0));
          const asked = read({ method, path, headers: endToEnd(headers), body: bytes });
          const { hostname, host } = new URL(origin);
          this.called.set(name.includes('*') ? (path === MAIL_PATH ? host : hostname) : name, name);
          const { reply, ...facts } = await service(asked, origin);
          call.record = { name, ...facts };
          if (facts.repeat) this.keyed.add(hostname);
          if (facts.scripted) this.scripted.add(hostname);
          return {
            ...{ statusCode: reply.status, statusText: '' },
            headers: { ...reply.headers, 'content-length': String(reply.body.length) },
            body: Readable.from([reply.body], { objectMode: false }),
          };
        },
      },
    };
    return call;
  }
}
