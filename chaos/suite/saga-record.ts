import type { RecordActivities } from '../../workflows/saga/record.js';

/** The library's own bookkeeping, which has no effect for a suite to declare. */
export const RECORD_ACTIVITIES: string[] = [
  'recordCompensations',
  'decideSaga',
  'markSaga',
] satisfies (keyof RecordActivities)[];
