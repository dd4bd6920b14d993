// CommonJS. An update, a signal, sleeps of days, a local activity and continue-as-new.
const wf = require('@temporalio/workflow');

const patient = { startToCloseTimeout: '15 minutes', cancellationType: 'WAIT_CANCELLATION_COMPLETED' };
const { grantSeat, revokeSeat, lookUpPrice, bill, credit } = wf.proxyActivities(patient);
const { sendReceipt } = wf.proxyLocalActivities({ startToCloseTimeout: '1 minute' });

exports.subscription = async function subscription(account, { dayMs, flawed }, pastTrial = false) {
  let plan;
  let confirmed = false;
  wf.setHandler(wf.defineQuery('pastTrial'), () => pastTrial);
  wf.setHandler(wf.defineUpdate('choosePlan'), (chosen) => void (plan = chosen));
  wf.setHandler(wf.defineSignal('confirm'), () => void (confirmed = true));

  try {
    if (!pastTrial) {
      await grantSeat(account);
      const endsAt = Date.now() + 14 * dayMs;
      while (Date.now() < endsAt) await wf.sleep(7 * dayMs);
    } else {
      if (!(await wf.condition(() => plan && confirmed, 30 * dayMs)))
        throw wf.ApplicationFailure.create({ message: 'lapsed' });
      await bill(account, await lookUpPrice(plan));
      await sendReceipt(account).catch(() => {});
      return 'subscribed';
    }
  } catch {
    const undo = async () => {
      if (pastTrial) await credit(account);
      await revokeSeat(account);
    };
    await (flawed ? undo() : wf.CancellationScope.nonCancellable(undo));
    return 'undone';
  }
  await wf.continueAsNew(account, { dayMs, flawed }, true);
};
