import { Agent } from 'node:https';
import { TENANT_HEADER } from '@lib/names';
import axios from 'axios';

export const requireTenant = () => ({
  inbound: {
    execute: (input, next) =>
      input.headers[TENANT_HEADER] ? next(input) : Promise.reject(new Error('no tenant')),
  },
});

export function createActivities({ url, ca }) {
  const cloud = axios.create({
    baseURL: url,
    timeout: 2000,
    proxy: false,
    httpsAgent: new Agent({ ca, keepAlive: true }),
  });
  const call = (method, kind) => async (site) =>
    void (await cloud.request({ method, url: `/${kind}/${site}` }));
  return {
    createDatabase: call('put', 'databases'),
    dropDatabase: call('delete', 'databases'),
    createBucket: call('put', 'buckets'),
    deleteBucket: call('delete', 'buckets'),
  };
}
