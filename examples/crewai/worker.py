import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker

from crew import crm, qualify_lead
from workflows import QualifyLead


@activity.defn
def qualify(lead: str) -> bool:
    return qualify_lead(lead)


@activity.defn
def open_deal(lead: str) -> None:
    crm.put(f"/deals/{lead}").raise_for_status()


@activity.defn
def drop_deal(lead: str) -> None:
    crm.delete(f"/deals/{lead}").raise_for_status()


async def main() -> None:
    await Worker(
        await Client.connect(os.environ["TEMPORAL_ADDRESS"]),
        task_queue="leads",
        workflows=[QualifyLead],
        activities=[qualify, open_deal, drop_deal],
        activity_executor=ThreadPoolExecutor(100),
    ).run()


if __name__ == "__main__":
    asyncio.run(main())
