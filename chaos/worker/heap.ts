import { setFlagsFromString } from 'node:v8';

/** On a large machine, V8 lets a busy process's garbage grow to several times its live data. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=100');
}
