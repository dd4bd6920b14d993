import type { Client } from '@temporalio/client';
import type { Rest } from '../../trial/engine.js';

/** Any workflow can say that it is parked by answering this query, as the library's sagas do. */
export async function askIfParked(client: Client, workflowIds: string[]): Promise<Rest | undefined> {
  type Status = { status?: string; left?: { step: string }[] } | null;
  const answers = await Promise.all(
    workflowIds.map((id) =>
      client.workflow
        .getHandle(id)
        .query<Status>('sagaStatus')
        .catch(() => null),
    ),
  );
  const parked = answers.filter((answer) => answer?.status === 'needs-attention');
  const left = parked.flatMap((answer) => answer!.left ?? []).map(({ step }) => step);
  return parked.length > 0 ? { outcome: 'needs-attention', left } : undefined;
}
