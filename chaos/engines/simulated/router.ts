import type { Client } from '@temporalio/client';
import { TRIAL_IDS } from '../../core/plan.js';
import { serviceError } from './failures.js';
import { NotSimulated, type WorkflowService } from './workflow-service.js';

export interface Route {
  taskQueue: string;
  service: WorkflowService;
  decline(reason: string): void;
}

interface Request {
  workflowId?: string;
  taskQueue?: { name?: string };
  execution?: Request;
  workflowExecution?: Request;
  updateRef?: Request;
  operations?: { startWorkflow?: Request }[];
}

type Method = (request: Request, ...rest: unknown[]) => unknown;

/** These name no workflow, and their answers would leave the simulated ones out. */
const SEARCHES = /^(list|count|scan)\w*WorkflowExecutions$/;

function subjectOf(request: Request): Request {
  const inner =
    request.execution ??
    request.workflowExecution ??
    request.updateRef ??
    request.operations?.[0]?.startWorkflow;
  return inner ? subjectOf(inner) : request;
}

/** Sends a client's calls about a simulated workflow to its trial, and all others to Temporal. */
export class Router {
  /** By the id of each workflow in a trial under way, and by the trial's own. */
  private readonly routes = new Map<string, Route>();

  add(workflowId: string, route: Route): void {
    this.routes.set(workflowId, route);
  }

  remove(workflowId: string, route: Route): void {
    if (this.routes.get(workflowId) === route) this.routes.delete(workflowId);
  }

  wrap(connection: Client['connection']): Client['connection'] {
    const workflowService = new Proxy(connection.workflowService, {
      get: (real, name: string) => {
        const method = Reflect.get(real, name) as Method;
        if (typeof method !== 'function') return method;
        return (request: Request = {}, ...rest: unknown[]) =>
          this.answer(name, request) ?? method.call(real, request, ...rest);
      },
    });
    return Object.create(connection, { workflowService: { value: workflowService } }) as typeof connection;
  }

  private answer(name: string, request: Request): Promise<unknown> | undefined {
    if (SEARCHES.test(name))
      for (const route of new Set(this.routes.values())) route.decline(`the suite's client calls ${name}`);
    const route = this.routeOf(subjectOf(request));
    if (!route) return undefined;
    const method = Reflect.get(route.service, name) as Method | undefined;
    const answering = (async () => {
      if (!method) throw new NotSimulated(name);
      return await method.call(route.service, request);
    })();
    return answering.catch((error: unknown) => {
      if (!(error instanceof NotSimulated)) throw error;
      route.decline(`${error.message} is not simulated`);
      throw serviceError('UNIMPLEMENTED', error.message);
    });
  }

  /** A workflow that something else starts for a trial, as a reconciler does, has the trial's id in its own. */
  private routeOf({ workflowId = '', taskQueue }: Request): Route | undefined {
    const starters = taskQueue ? (workflowId.match(TRIAL_IDS) ?? []).map((id) => this.routes.get(id)) : [];
    return this.routes.get(workflowId) ?? starters.find((route) => route?.taskQueue === taskQueue!.name);
  }
}
