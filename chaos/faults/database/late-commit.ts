import { pointId } from '../../core/plan.js';
import { within } from '../../core/wait.js';
import type { FaultKind } from '../fault-kind.js';

/** A transaction whose locks hold up all others is never overtaken. */
const LONGEST_MS = 5000;

export const lateCommit: FaultKind = {
  name: 'late-commit',
  description: 'A COMMIT is held up until a later transaction has had its event delivered.',
  target: 'call',
  variants: ({ at, commits, succeeded, onWire }) =>
    commits && !onWire && succeeded && at.call === 'commit' ? [{}] : [],
  needs: 'eventPath',
  exclusive: true,
  async inject(context) {
    const ended = context.until(
      (entry) => entry.type === 'call-ended' && pointId(entry.at) === pointId(context.at),
    );
    const { delivered, done } = context.companion();
    const overtaken = await within(LONGEST_MS, delivered);
    context.later(async () => {
      const entry = await ended;
      const held = overtaken ? "a later transaction's event had been delivered" : `${LONGEST_MS / 1000} s`;
      if (entry?.type === 'call-ended' && !entry.error) context.fired(`it committed after ${held}`);
      await done;
    });
  },
};
