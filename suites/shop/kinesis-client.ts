import type * as Aws from '@aws-sdk/client-kinesis';
import type { KinesisApi } from '../../activities/index.js';
import { loadClient } from './load-client.js';

const { Kinesis } = loadClient<typeof Aws>('@aws-sdk/client-kinesis', 'npm run build');

/** AWS's client for the emulator at `endpoint`. */
export function kinesisAt(endpoint: string): KinesisApi {
  // Each of these is given, so that the client looks for none of them in files or at a metadata address.
  return new Kinesis({
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'made-up', secretAccessKey: 'made-up' },
    defaultsMode: 'standard',
  });
}
