"""A stand-in for the billing service. It writes what it does to the table `ledger`."""

import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import psycopg

from billing_pb2 import Credit, Done, TicketId
from billing_pb2_grpc import BillingServicer, add_BillingServicer_to_server

database = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def latest(ticket: str, step: str) -> str | None:
    query = "select type from ledger where ticket = %s and step = %s order by id desc"
    row = database.execute(query, [ticket, step]).fetchone()
    return str(row[0]) if row else None


def add(ticket: str, step: str, what: str, detail: str = "") -> None:
    query = "insert into ledger (ticket, step, type, detail) values (%s, %s, %s, %s)"
    database.execute(query, [ticket, step, what, detail])


def do(context: grpc.ServicerContext, ticket: str, step: str, detail: str = "") -> Done:
    last = latest(ticket, step)
    if last is None:
        add(ticket, step, "done", detail)
    elif last != "done":
        # A request can arrive after its own undo.
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, "already undone")
    return Done()


def undo(ticket: str, step: str) -> Done:
    last = latest(ticket, step)
    if last in (None, "done"):
        add(ticket, step, "undone" if last else "nothing-to-undo")
    return Done()


class Billing(BillingServicer):
    def GrantCredit(self, request: Credit, context: grpc.ServicerContext) -> Done:
        return do(context, request.ticket, "grant_credit", str(request.dollars))

    def RevokeCredit(self, request: TicketId, context: grpc.ServicerContext) -> Done:
        return undo(request.ticket, "grant_credit")

    def CloseTicket(self, request: TicketId, context: grpc.ServicerContext) -> Done:
        return do(context, request.ticket, "close_ticket")

    def ReopenTicket(self, request: TicketId, context: grpc.ServicerContext) -> Done:
        return undo(request.ticket, "close_ticket")


# With one thread, no request comes between another's read and its write.
server = grpc.server(ThreadPoolExecutor(1))
add_BillingServicer_to_server(Billing(), server)
server.add_insecure_port(f"127.0.0.1:{os.environ['PORT']}")
server.start()
server.wait_for_termination()
