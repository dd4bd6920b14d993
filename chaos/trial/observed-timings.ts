/** What the run has learnt of how to run its trials. No verdict depends on it. */
export class ObservedTimings {
  /** How long those took that outlasted a shortened time-out with no fault on them. */
  readonly slowMs: Record<string, number> = {};
  /** Those that were given the time to reach a deadline of their own, and showed none. */
  readonly waitedFor = new Set<string>();
  /** By activity, the statements that were given that time and never ended. */
  readonly endless = new Map<string, Set<string>>();
  /** The causes of violations that might have been chance, and that came back too often for that. */
  readonly recurring = new Set<string>();
  /** The types of child workflow in which each activity has run. */
  readonly workflowsOf = new Map<string, Set<string>>();
  /** A client of theirs sends every trial's calls over the same connections. */
  sharesConnections = false;

  noteWorkflow(activity: string, type: string): void {
    this.workflowsOf.set(activity, (this.workflowsOf.get(activity) ?? new Set<string>()).add(type));
  }
}
