import type { Host } from '../core/host.js';
import { startKafka } from '../servers/kafka.js';
import { startKinesis } from '../servers/kinesis.js';
import { startRabbitmq } from '../servers/rabbitmq.js';
import type { Suite } from '../suite/suite.js';

interface StartedBroker {
  url: string;
  /** The variables in which the suite's processes find it. */
  env: Record<string, string>;
}

/** With these, an AWS client that is given no options finds the emulator, and does not ask a metadata address who it is. */
const awsEnv = (url: string): Record<string, string> => ({
  AWS_ENDPOINT_URL_KINESIS: url,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'made-up',
  AWS_SECRET_ACCESS_KEY: 'made-up',
  AWS_EC2_METADATA_DISABLED: 'true',
});

/** Starts the broker that the suite asks for, if any. */
export async function startBroker(host: Host, suite: Partial<Suite>): Promise<StartedBroker> {
  if (suite.rabbitmq) return startRabbitmq(host).then((url) => ({ url, env: { AMQP_URL: url } }));
  if (suite.kafka)
    return startKafka(host).then((url) => ({ url, env: { KAFKA_BROKERS: new URL(url).host } }));
  if (suite.kinesis) return startKinesis(host, suite.kinesis).then((url) => ({ url, env: awsEnv(url) }));
  return { url: '', env: {} };
}
