import type { Request } from './messages.js';

/** Temporal's number for the kind of queue that belongs to one process. */
const STICKY = 2;

type Named = Pick<Request, 'namespace' | 'taskQueue'>;

/** The queue that a poll is for. An older SDK does not say which one a sticky queue belongs to. */
export function queueOf({ taskQueue }: Named): string {
  if (!taskQueue || typeof taskQueue === 'string') return taskQueue ?? '';
  return (Number(taskQueue.kind) === STICKY ? taskQueue.normalName : taskQueue.name) ?? '';
}

export const isSticky = ({ taskQueue }: Named): boolean =>
  typeof taskQueue === 'object' && Number(taskQueue?.kind) === STICKY;

/** The attributes of a command or an event, whichever kind it is. */
export function attributesOf(message: object): Named[] {
  return Object.entries(message).flatMap(([key, value]) =>
    key.endsWith('Attributes') && value ? (value as Named) : [],
  );
}

/**
 * Each copy of a worker polls the same queues, in whatever namespace its code names. The server sees the run's
 * namespace, and queues with the copy's own prefix. The worker sees only its own names.
 */
export class Names {
  private ownNamespace: string;

  constructor(
    readonly namespace: string,
    readonly prefix: string,
  ) {
    this.ownNamespace = namespace;
  }

  /** For a request, whose namespace is the worker's own. */
  request(request: Named): void {
    this.ownNamespace = request.namespace || this.ownNamespace;
    this.toServer(request);
  }

  get workersNamespace(): string {
    return this.ownNamespace;
  }

  toServer(message: Named): void {
    if (message.namespace) message.namespace = this.namespace;
    this.rename(message, (name) => this.prefix + name);
  }

  toWorker(message: Named): void {
    if (message.namespace === this.namespace) message.namespace = this.ownNamespace;
    this.rename(message, (name) => (name.startsWith(this.prefix) ? name.slice(this.prefix.length) : name));
  }

  private rename(message: Named, change: (name: string) => string): void {
    const { taskQueue } = message;
    if (!taskQueue) return;
    if (typeof taskQueue === 'string') message.taskQueue = change(taskQueue);
    else if (Number(taskQueue.kind) === STICKY) taskQueue.normalName &&= change(taskQueue.normalName);
    else taskQueue.name &&= change(taskQueue.name);
  }
}
