import type { HeaderMap } from '../protocols/http/exchange.js';
import type { Asked, Written } from './asked.js';

/** A reply that is yet to be encoded. */
export interface Draft {
  status: number;
  headers: HeaderMap;
  /** Bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
}

export interface Found extends Draft {
  /**
   * `recorded`: the service gave it to such a request, after the same writes. `outdated`: it did so after other writes.
   * `sampled`: it only has the documented form.
   */
  fit: 'recorded' | 'outdated' | 'sampled';
  /** The source shows that things are made by a POST to this path. Any list in the body has none that a trial made. */
  isCollection: boolean;
}

/** What a trial has asked of a stand-in so far. */
export interface Past {
  log: Written[];
  /** How often it has made this same request since the last write that bears on it. */
  times: number;
  /** The fields of the thing at the request's path, as the trial's writes left them. */
  thing?: Record<string, unknown>;
}

/** A file that shows how a service answers. */
export interface Source {
  /** The hosts that it names. */
  hosts: string[];
  /** Gives nothing for a call that it does not have. */
  find(asked: Asked, past: Past): Found | undefined;
}
