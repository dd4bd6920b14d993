import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from langchain_core.messages import HumanMessage
from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker

from agent import agent
from billing import DEADLINE_SECONDS, billing
from billing_pb2 import TicketId
from workflows import SettleTicket, Ticket


@activity.defn
def grant_credit(ticket: Ticket) -> None:
    question = HumanMessage(ticket.complaint)
    agent.invoke({"messages": [question]}, {"configurable": {"ticket": ticket.id}, "recursion_limit": 10})


@activity.defn
def revoke_credit(ticket: Ticket) -> None:
    billing.RevokeCredit(TicketId(ticket=ticket.id), timeout=DEADLINE_SECONDS)


@activity.defn
def close_ticket(ticket: Ticket) -> None:
    billing.CloseTicket(TicketId(ticket=ticket.id), timeout=DEADLINE_SECONDS)


@activity.defn
def reopen_ticket(ticket: Ticket) -> None:
    billing.ReopenTicket(TicketId(ticket=ticket.id), timeout=DEADLINE_SECONDS)


async def main() -> None:
    await Worker(
        await Client.connect(os.environ["TEMPORAL_ADDRESS"]),
        task_queue="tickets",
        workflows=[SettleTicket],
        activities=[grant_credit, revoke_credit, close_ticket, reopen_ticket],
        activity_executor=ThreadPoolExecutor(100),
    ).run()


if __name__ == "__main__":
    asyncio.run(main())
