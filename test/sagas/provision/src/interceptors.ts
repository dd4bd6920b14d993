import { TENANT_HEADER } from '@lib/names';
import { defaultPayloadConverter } from '@temporalio/common';

export const interceptors = () => ({
  outbound: [
    {
      scheduleActivity: (input, next) =>
        next({
          ...input,
          headers: { ...input.headers, [TENANT_HEADER]: defaultPayloadConverter.toPayload('acme') },
        }),
    },
  ],
});
