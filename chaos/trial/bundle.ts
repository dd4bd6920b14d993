import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import type { BundleOptions } from '@temporalio/worker';

/** Bundles workflows in silence. Webpack's complaints, which the SDK only logs, go into the error. */
export async function bundle(options: BundleOptions): Promise<string> {
  const complaints: string[] = [];
  const logger = new DefaultLogger('ERROR', ({ message }) => complaints.push(message));
  try {
    return (await bundleWorkflowCode({ ...options, logger })).code;
  } catch (cause) {
    const first = complaints.findIndex((line) => line.includes('ERROR'));
    if (first < 0) throw cause;
    throw new Error(`\n${complaints.slice(first, first + 20).join('\n')}\n`, { cause });
  }
}
