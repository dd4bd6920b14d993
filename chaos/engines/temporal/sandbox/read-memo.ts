import { workflowInfo } from '@temporalio/workflow';
import { TRIAL_KEY, type TrialMemo } from '../../../core/trial-memo.js';

/** The running workflow's trial, if it belongs to one. */
export function readMemo(): TrialMemo | undefined {
  return workflowInfo().memo?.[TRIAL_KEY] as TrialMemo | undefined;
}
