import {
  ActivityCancellationType,
  ActivityFailure,
  condition,
  isCancellation,
  scheduleActivity,
  sleep,
} from '@temporalio/workflow';
import { backOff } from '../saga/retry.js';
import type { Allowance } from './allowance.js';
import { TOOL_DEADLINE_MS } from './calls.js';
import type { ModelReply, ModelRequest, ToolReply, ToolRequest } from './calls.js';
import { GiveUp } from './definition.js';
import type { Retrying } from './definition.js';
import { toolFailureOf } from './tool-failure.js';

// Each workflow evaluates this module anew, so this is its own.
const coolDowns = new Map<string, number>();

/** Far under Temporal's limit for a payload, since a history holds the transcript once for each turn. */
const MOST_TRANSCRIPT_BYTES = 250_000;
/** Few tokenizers do worse, on any text. */
const BYTES_PER_TOKEN = 2;
const LONGEST_FREE_WAIT_MS = 60_000;

/** A wait for a slot and a call; for a tool, at its service and then at the replica. */
export function attemptTimeoutMs({
  agentCall,
  deadlineMs = TOOL_DEADLINE_MS,
}: ModelRequest | ToolRequest): number {
  return (agentCall === 'tool' ? 4 : 2) * deadlineMs + 5000;
}

/** Makes each call an activity, whose retry policy is the only one, and pays for it in advance. */
export class Caller {
  /** A fallback's calls are counted, but no longer limited. */
  free = false;

  constructor(
    private readonly retrying: Retrying,
    private readonly allowance: Allowance,
  ) {}

  model(request: ModelRequest): Promise<ModelReply> {
    const bytes = new TextEncoder().encode(JSON.stringify(request)).length;
    if (bytes > MOST_TRANSCRIPT_BYTES) throw new GiveUp('its transcript grew over 250 kB');
    const tokens = Math.ceil(bytes / BYTES_PER_TOKEN) + request.maxTokens;
    return this.call('model', `model ${request.model}`, [request], tokens);
  }

  async tool(name: string, request: ToolRequest, key: string): Promise<unknown> {
    const context = { key, budget: this.allowance.parent?.rest() };
    return (await this.call<ToolReply>(name, `service ${request.service}`, [request, context], 0)).data;
  }

  private async call<Reply extends { attempts: number; tokens?: number }>(
    name: string,
    target: string,
    args: [ModelRequest | ToolRequest, object?],
    mostTokens: number,
  ): Promise<Reply> {
    const { allowance, retrying } = this;
    await this.coolDown(target);
    const ready = (): boolean =>
      this.free ||
      allowance.underWay.calls === 0 ||
      (allowance.left('calls') >= retrying.attempts &&
        allowance.left('tokens') >= retrying.attempts * mostTokens);
    while (!ready()) await condition(ready);
    const attempts = this.free ? retrying.attempts : this.affordable(mostTokens);
    const leftMs = this.free ? Infinity : allowance.left('ms');
    // Set aside first, since agents that run side by side draw on one budget.
    allowance.take({ calls: attempts, tokens: attempts * mostTokens });
    allowance.underWay.calls++;
    try {
      const reply = await scheduleActivity<Reply>(`${args[0].agent}.${name}`, args, {
        startToCloseTimeout: attemptTimeoutMs(args[0]),
        scheduleToCloseTimeout: Number.isFinite(leftMs) ? leftMs : undefined,
        retry: backOff(retrying.retryDelay, attempts),
        taskQueue: retrying.taskQueue,
        cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      });
      const unused = attempts - reply.attempts;
      allowance.take({ calls: -unused, tokens: (reply.tokens ?? mostTokens) - (unused + 1) * mostTokens });
      return reply;
    } catch (error) {
      const failure = toolFailureOf(error);
      // Temporal has sat out the cool-downs between attempts, but not the one after the last.
      if (failure?.retryAfterMs && failure.error !== 'circuit-open')
        coolDowns.set(target, Date.now() + failure.retryAfterMs);
      throw error;
    } finally {
      allowance.underWay.calls--;
    }
  }

  private affordable(mostTokens: number): number {
    const { allowance } = this;
    if (allowance.left('ms') === 0) throw new GiveUp('its time was up');
    if (allowance.left('calls') === 0) throw new GiveUp('its budget of calls was spent');
    if (allowance.left('tokens') < mostTokens) throw new GiveUp('its budget of tokens was spent');
    const byTokens = mostTokens > 0 ? Math.floor(allowance.left('tokens') / mostTokens) : Infinity;
    return Math.min(this.retrying.attempts, allowance.left('calls'), byTokens);
  }

  private async coolDown(target: string): Promise<void> {
    const waitMs = (coolDowns.get(target) ?? 0) - Date.now();
    if (waitMs <= 0) return;
    if (waitMs >= (this.free ? LONGEST_FREE_WAIT_MS : this.allowance.left('ms')))
      throw new GiveUp(`the ${target} asked for a pause of ${Math.ceil(waitMs / 1000)} s`);
    await sleep(waitMs);
  }
}

/** The call failed for good, as opposed to a cancellation or a mistake in the workflow's own code. */
export function isCallFailure(error: unknown): error is ActivityFailure {
  return error instanceof ActivityFailure && !isCancellation(error);
}
