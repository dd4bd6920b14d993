import type { StandInRecord } from './stand-in.js';

/** What one trial may spend, whatever its faults. A key that is absent is not checked. */
export interface Limits {
  /** HTTP calls, retries included. */
  calls?: number;
  /** As the models' servers count them. */
  tokens?: number;
  /** Events committed. */
  hops?: number;
  /** In one request. */
  bytes?: number;
  /** At one call that keeps failing, unless each is an attempt of Temporal's. */
  tries?: number;
  /** The longest deadline of any call but a model's, to its last byte. */
  callMs?: number;
  /** Likewise for a model's. */
  modelMs?: number;
}

/** A request that may change something and that reached its service. Hashes tell a repeat from a further write. */
export interface WriteIdentity {
  /** Its idempotency key, wherever that was sent. */
  key?: string;
  /** Its path without the query, and that path's last segment. */
  resource?: string;
  segment?: string;
  /** Its path, query and body, with no key and with the trial's identity masked, so that two trials can be compared. */
  content?: string;
  /** The id of what the service made, if the reply names it and the request did not. Hashed as `segment` is. */
  id?: string;
  /** What in its path, query and body may be the id of something that was made earlier. Hashed alike. */
  mentions?: string[];
  /** Other values in the reply that may be such an id, by their path in it. */
  values?: Record<string, string>;
  /** The service gave no answer, or one that leaves open whether it took the write, such as its own 500. */
  unsure?: boolean;
  /** The service's own. For gRPC, the HTTP status that stands for it. */
  status?: number;
}

/** An HTTP call, as the interceptor saw it. */
export interface ExchangeRecord {
  /** When it arrived, with the waits that were shortened put back. */
  clockMs: number;
  model: boolean;
  /** The first tool that the model asked for. */
  tool?: string;
  /** Where it went. */
  origin: string;
  /** A hash of its path and its body, by which a retry is known. */
  request: string;
  /** A fault changed the reply. */
  spoilt: boolean;
  /** What the caller was sent. */
  status?: number;
  /** Of the request. */
  bytes: number;
  /** As the model's server counted them, or else one for four characters. */
  tokens: number;
  /** The request gave injected garbage to a model, or to a service that took it. */
  tainted: boolean;
  /** The interceptor's faults that would have had something to hit. Empty unless the suite has `intercept`. */
  fits: string[];
  /** The service took a write, whatever its caller was told. */
  applied?: boolean;
  /** A fault kept an entry of this batch from the service (`part`), or this call brought it: alone, or with the others again. */
  batch?: 'part' | 'rest' | 'whole';
  /** For every request that reached the service, unless its protocol says that it only asks. */
  write?: WriteIdentity;
  /** Set if a stand-in answered. */
  standIn?: StandInRecord;
  /** The caller was sent garbage, or a body that never ends. */
  garbage?: boolean;
  stalled?: boolean;
  coolDownMs?: number;
  /** How long its caller waited for a stalled body, if it never hung up. */
  overdueMs?: number;
}
