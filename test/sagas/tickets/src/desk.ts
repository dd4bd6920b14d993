// A class that is wired by its constructor's types, and that reads its settings as it loads.
const region = process.env.REDIS_HOST;
if (!region || !process.env.DESK_MODE || process.env.DESK_TOKEN) throw new Error('The settings are wrong');

const types = new Map<unknown, (new () => unknown)[]>();
Object.assign(Reflect, {
  metadata: (_: string, value: never) => (target: unknown) => void types.set(target, value),
});
const Injectable = <T>(target: T) => target;

class Printer {
  print = (seat: string) => `ticket ${seat}`;
}

@Injectable
export class Desk {
  constructor(private readonly printer: Printer) {}
  alpha = async (seat: string) => this.printer.print(seat);
  beta = async () => {};
  gamma = async () => {};
  omega = async () => {};
  psi = async () => {};
  getPrice = async () => 30;
  notifyFan = async () => {};
}

export const wire = () => new Desk(...(types.get(Desk)!.map((Type) => new Type()) as [Printer]));
export const cache = () => import('ioredis');
