import type { RunOptions } from '../run/options.js';
import type { FileOptions } from '../run/replay-files.js';

export type ReplayOptions = RunOptions & FileOptions & { run?: string; reproduce?: boolean; input?: string };
