import { askAgent } from './agent.js';
import { send } from './hotel.js';

export const holdRoom = (stay: string) => askAgent(stay);
export const releaseRoom = (stay: string) => send('DELETE', `/rooms/${stay}`);
export const chargeCard = (stay: string) => send('POST', `/charges/${stay}`, `charge-${stay}`);
export const refundCard = (stay: string) => send('DELETE', `/charges/${stay}`);
