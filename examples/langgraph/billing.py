import os

import grpc

from billing_pb2_grpc import BillingStub

DEADLINE_SECONDS = 2

billing = BillingStub(grpc.insecure_channel(os.environ["BILLING_ADDRESS"]))
