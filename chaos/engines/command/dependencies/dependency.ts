import type { Address } from '../../../network/address.js';
import type { Callers } from './callers.js';
import type { Links } from './links.js';

/** A service that the worker reaches through the harness. */
export interface Dependency {
  target: Address;
  /** Of its URL, if it has one. */
  scheme?: string;
  /** The variable that holds its address, or else that address. */
  name: string;
  /** Its name in the suite's `proxies`. */
  proxy?: string;
  /** Set if it has a stand-in: where that takes the calls that belong to no trial. `target` is then never dialled. */
  standIn?: Address;
}

/** What the proxy in front of a dependency has to work with. */
export interface ProxyContext extends Dependency {
  callers: Callers;
  links: Links;
  /** The service's end has closed a connection that the worker meant to keep. */
  lost(): void;
  secret(value: string): void;
  note(text: string): void;
}
