// The workflow of histories/skipped-timers.json.gz. It stands for a user's code, and never changes.
const wf = require('@temporalio/workflow');

const { remind } = wf.proxyActivities({ startToCloseTimeout: '1 minute' });

exports.reminder = async function reminder(account) {
  const endsAt = Date.now() + 14 * 86_400_000;
  while (Date.now() < endsAt) await wf.sleep('7 days');
  await remind(account);
};
