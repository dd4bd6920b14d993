"""An agent that looks up the policy for a complaint, and grants the credit that it allows."""

import os

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import policies
from billing import DEADLINE_SECONDS, billing
from billing_pb2 import Credit

PROMPT = "Look up the policy for the complaint. Then grant the credit that was asked for, as far as the policy allows."


@tool
def search_policies(question: str) -> str:
    """Finds the refund policy that fits a complaint."""
    return policies.nearest(question)


@tool
def credit_customer(dollars: int, config: RunnableConfig) -> str:
    """Credits the customer's account."""
    billing.GrantCredit(Credit(ticket=config["configurable"]["ticket"], dollars=dollars), timeout=DEADLINE_SECONDS)
    return "Granted"


tools = [search_policies, credit_customer]
# Temporal retries the activity, so the client's own two retries are off.
model = ChatOpenAI(model=os.environ["MODEL_NAME"], timeout=30, max_retries=0).bind_tools(tools)


def ask_model(state: MessagesState) -> dict[str, list[BaseMessage]]:
    return {"messages": [model.invoke([("system", PROMPT), *state["messages"]])]}


def after_tools(state: MessagesState) -> str:
    last = state["messages"][-1]
    return END if isinstance(last, ToolMessage) and last.content == "Granted" else "model"


graph = StateGraph(MessagesState)
graph.add_node("model", ask_model)
graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_conditional_edges("tools", after_tools)
agent = graph.compile()
