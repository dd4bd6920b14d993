import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError


async def call(activity: str, lead: str, attempts: int = 0) -> object:
    # The first wait is longer than the Retry-After that these services ask for.
    retry = RetryPolicy(initial_interval=timedelta(seconds=5), maximum_attempts=attempts)
    return await workflow.execute_activity(
        activity, lead, start_to_close_timeout=timedelta(minutes=5), retry_policy=retry
    )


@workflow.defn
class QualifyLead:
    @workflow.run
    async def run(self, lead: str) -> bool:
        if not await call("qualify", lead, attempts=2):
            return False
        try:
            await call("open_deal", lead, attempts=2)
        except (ActivityError, asyncio.CancelledError):
            undoing = asyncio.create_task(call("drop_deal", lead))
            # Unlike awaiting the task, this keeps a cancellation from reaching it.
            while not undoing.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.shield(undoing)
            raise
        return True
