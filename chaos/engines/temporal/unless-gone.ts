import { WorkflowNotFoundError } from '@temporalio/client';

/** The answer to a request, or nothing if its workflow has closed or never began. */
export function unlessGone<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  });
}
