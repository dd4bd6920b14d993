import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

STEPS = {"grant_credit": "revoke_credit", "close_ticket": "reopen_ticket"}
TIMEOUT = timedelta(minutes=2)


@dataclass
class Ticket:
    id: str
    complaint: str


@workflow.defn
class SettleTicket:
    @workflow.run
    async def run(self, ticket: Ticket) -> None:
        undos: list[str] = []
        try:
            for step, undo in STEPS.items():
                # Registered first, since a step that fails may still have had its effect.
                undos.insert(0, undo)
                retry = RetryPolicy(maximum_attempts=2)
                await workflow.execute_activity(step, ticket, start_to_close_timeout=TIMEOUT, retry_policy=retry)
        except (ActivityError, asyncio.CancelledError):
            undoing = asyncio.create_task(self.undo(undos, ticket))
            # Unlike awaiting the task, this keeps a cancellation from reaching it.
            while not undoing.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.shield(undoing)
            raise

    async def undo(self, undos: list[str], ticket: Ticket) -> None:
        for undo in undos:
            await workflow.execute_activity(undo, ticket, start_to_close_timeout=TIMEOUT)
