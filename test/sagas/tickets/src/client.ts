import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { sellTicket } from './workflows';

const booking = { bookingId: randomUUID(), seat: 'F-12', fan: { email: 'fan@example.com' } };
void new Client().workflow.start(sellTicket, {
  args: [booking],
  taskQueue: 'desk',
  workflowId: booking.bookingId,
});
