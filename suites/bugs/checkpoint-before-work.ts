import { defineSuite } from '../../chaos/index.js';
import { marketActivities } from './races/activities.js';
import { raceSuite } from './races/race-suite.js';

// A row's heartbeat is sent before its write, so a retry resumes after a row that was never written.
export default defineSuite({
  ...raceSuite('importing', 'reserve', 'importRows'),
  activities: ({ config }) => marketActivities(config, { checkpointFirst: true }),
});
