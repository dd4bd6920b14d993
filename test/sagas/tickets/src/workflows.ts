import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

export interface Booking {
  bookingId: string;
  seat: string;
  fan: { email: string };
}

const desk = proxyActivities({ startToCloseTimeout: '1m', retry: { maximumAttempts: 2 } });
const confirm = defineSignal<[{ approved: boolean }]>('confirm');
const logged =
  <Input, Output>(body: (input: Input) => Promise<Output>) =>
  (input: Input) =>
    body(input);

export const sellTicket = logged(async ({ seat }: Booking) => {
  let approved = false;
  setHandler(confirm, (answer) => void (approved = answer.approved));
  await condition(() => approved);
  const toDo: (() => Promise<unknown>)[] = [];
  try {
    await desk.alpha(seat);
    toDo.unshift(desk.omega);
    await desk.getPrice();
    await desk.beta();
    toDo.unshift(desk.psi);
    await desk.gamma();
    return { state: 'sold', seat };
  } catch {
    for (const each of toDo) await each();
    await desk.notifyFan();
    return { state: 'off', seat };
  }
});
