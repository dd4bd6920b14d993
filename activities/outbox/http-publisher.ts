import { request } from 'undici';
import { requireUrl } from '../check-options.js';
import { CONTENT_TYPE } from '../events/cloud-event.js';
import { refusal } from '../saga/refusal.js';
import type { Publisher } from './publisher.js';

/** These are about the event. 401, 403 and 404 are about the deployment, and would take every event with them. */
const REJECTIONS = new Set([400, 413, 415, 422]);

/** Posts each event in CloudEvents' structured mode. A 2xx acknowledges it. */
export function httpPublisher(url: string, headers: Record<string, string> = {}): Publisher {
  requireUrl(url, 'http', 'an http or https URL');
  return {
    async publish(event, signal) {
      const { statusCode, body } = await request(url, {
        method: 'POST',
        headers: { ...headers, 'content-type': CONTENT_TYPE },
        body: JSON.stringify(event),
        signal,
      });
      if (statusCode < 300) return body.dump();

      let text = '';
      for await (const chunk of body) if ((text += String(chunk)).length > 500) break;
      const message = `The consumer answered ${statusCode}: ${text.slice(0, 500)}`;
      throw REJECTIONS.has(statusCode) ? refusal(message) : new Error(message);
    },
  };
}
