import { defineSuite } from '../chaos/index.js';
import order from './order.js';

export default defineSuite({ ...order, rabbitmq: true, redis: true });
