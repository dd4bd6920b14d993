import { wordsAt } from '../core/fault-settings.js';
import { pointId, type Fault, type Plan, type Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import type { Injection } from '../faults/contexts.js';
import { kindOf } from '../faults/kinds.js';
import type { Answered, Asked, Player, Stage } from '../faults/service/service-fault.js';
import { SERVICE_FAULTS } from '../faults/service/service-kinds.js';
import type { Exchange, Request, RewrittenReply } from '../protocols/http/exchange.js';
import type { Passed } from '../protocols/http/interceptor.js';
import { onlyAsks } from '../protocols/http/write-identity.js';
import { isModelCall } from '../protocols/model/model-call.js';
import type { Suite } from '../suite/suite.js';

/** A larger body is a file or an export. */
const MOST_BYTES = 1_000_000;
/** So that a trial with thousands of calls neither fills the memory nor compares each with all. */
const MOST_KEPT = 100;

export interface ServicesOptions {
  id: string;
  plan: Plan;
  suite: Suite;
  recorder: Recorder;
  clock: { clockMs: number };
  /** Further plans may be made from the trial. */
  suppliesPoints: boolean;
  injection(this: void, fault: number, at: Point): Injection;
}

/** The interceptor's way to the faults of services, for one call. */
export interface ServiceWatch {
  /** Plays the fault whose point the call is. */
  play(fault: number, exchange: Exchange): Promise<RewrittenReply | undefined>;
  /** Set if a fault at another point may have to change this reply too. */
  follow?: (exchange: Exchange) => Promise<RewrittenReply | undefined>;
  heard(passed: Passed): void;
}

/** The trials from which the default search takes its points: one with no fault, or one that sets off compensations. */
export function showsReplies({ faults }: Plan): boolean {
  const failsStep = ({ kind, side }: Fault): boolean =>
    kind === 'refuse' || (kind === 'fail' && side === 'after');
  return faults.length <= 1 && faults.every(failsStep);
}

/** Notes which faults of services a trial's replies leave room for, and plays those of its plan. */
export class LiveServices {
  private readonly earlier: Answered[] = [];
  private readonly players = new Map<number, Player>();
  private readonly offered = new Set<string>();
  private readonly surveys: boolean;

  constructor(private readonly options: ServicesOptions) {
    const { plan, suppliesPoints } = options;
    this.surveys = suppliesPoints && showsReplies(plan);
    for (const [index, fault] of plan.faults.entries()) {
      const { service } = kindOf(fault);
      if (service && !fault.second)
        this.players.set(index, service.play(fault, this.stage(fault.kind, fault.at)));
    }
  }

  /** Nothing if the call need not be read. */
  watch(at: Point, origin: string): ServiceWatch | undefined {
    const { plan, clock, suite } = this.options;
    const following = [...this.players].filter(([index]) => {
      const fault = plan.faults[index]!;
      const isSame = fault.at.activity === at.activity && fault.at.call === at.call;
      return isSame || !kindOf(fault).service!.universal;
    });
    if (!this.surveys && following.length === 0) return undefined;
    const asked = <Given extends Request>(request: Given): Given & Asked => {
      const reads = suite.reads?.includes(at.activity) === true || onlyAsks(request);
      return { ...request, at, origin, reads, clockMs: clock.clockMs };
    };
    const follow = async (exchange: Exchange): Promise<RewrittenReply | undefined> => {
      for (const [index, player] of following) {
        const rewritten = await player.elsewhere(asked(exchange as Required<Exchange>));
        if (!rewritten) continue;
        if (kindOf(plan.faults[index]!).service!.universal) this.options.injection(index, at);
        return rewritten;
      }
    };
    return {
      play: (index, exchange) => this.players.get(index)!.atPoint(asked(exchange as Required<Exchange>)),
      follow: following.length > 0 ? follow : undefined,
      heard: ({ request, reply, partial }) => {
        if (reply && !partial && request.body.length + reply.body.length <= MOST_BYTES)
          this.hear({ ...asked(request), reply });
      },
    };
  }

  private stage(kind: string, at: Point): Stage {
    const { id, suite } = this.options;
    return { trial: id, earlier: this.earlier, words: wordsAt(suite.faults?.[kind] ?? true, at) ?? {} };
  }

  private hear(call: Answered): void {
    const { recorder, suite } = this.options;
    for (const { name: kind, offers, universal } of this.surveys ? SERVICE_FAULTS : []) {
      // A fault that stays needs only the first of a call's points.
      const lasting = `${kind} ${call.at.activity} ${call.at.call}`;
      if (universal ? this.offered.has(lasting) : isModelCall(call)) continue;
      for (const { sample, ...offer } of offers(call, this.stage(kind, call.at))) {
        const key = `${kind} ${pointId(offer.at)} ${offer.mode} ${offer.onRetry}`;
        if (this.offered.has(key)) continue;
        this.offered.add(key).add(lasting);
        // A sample is text of the user's, so it is kept only where a plan will need it.
        const isOn = wordsAt(suite.faults?.[kind] ?? false, offer.at);
        recorder.addQuietly({ type: 'offer', kind, ...offer, sample: isOn && sample });
      }
    }
    if (this.earlier.push(call) > MOST_KEPT) this.earlier.shift();
  }
}
