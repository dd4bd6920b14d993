/** Tells apart two steps that have one name, such as the branches of an `if`. */
export interface CallIdentity {
  /** The step's activity or agent. Older records lack it. */
  run?: string;
  stepKey: string;
}

/** The compensation's name does not count, so that a deploy can change it. */
export function isSameCall(recorded: CallIdentity, call: CallIdentity): boolean {
  return recorded.stepKey === call.stepKey && (recorded.run ?? call.run) === (call.run ?? recorded.run);
}
