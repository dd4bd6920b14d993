import type { Point } from '../../core/plan.js';
import type { Link } from '../../network/link.js';
import type { ChangeFeed } from '../../protocols/change-feed.js';
import type { CallInfo } from '../../worker/rpc.js';

/** Something under way that may cause a commit: a call to a store, a request to a web server, or a suite's `input`. */
export interface Suspect {
  trial: string;
  /** Absent for an `input`. */
  at?: Point;
  info?: CallInfo;
  /** Its changes belong in the journal. */
  wanted: boolean;
  /** Set for a call to a store. Anything else can write only through a web server. */
  connection?: { feed: ChangeFeed; link: Link };
  /** `held`: a fault keeps it from its service. `over`: it can cause no further commit. */
  state(): 'held' | 'open' | 'over';
  startedAt: number;
  /** How many transactions were laid on it. */
  commits: number;
}
