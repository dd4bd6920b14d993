"""A crew that looks a lead's company up, and says whether the lead is worth a deal."""

import os

import httpx
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from pydantic import BaseModel

crm = httpx.Client(base_url=os.environ["CRM_URL"], timeout=2)


class Verdict(BaseModel):
    qualified: bool


@tool("look_up_company")
def look_up_company(lead: str) -> str:
    """Gives the size and the industry of a lead's company."""
    return crm.get(f"/companies/{lead}").raise_for_status().text


def qualify_lead(lead: str) -> bool:
    analyst = Agent(
        role="Sales analyst",
        goal="Find the leads whose companies have over 100 employees",
        backstory="You look a company up before you judge it.",
        tools=[look_up_company],
        llm=LLM(model=os.environ["MODEL_NAME"], provider="openai", base_url=os.environ["MODEL_URL"], timeout=30),
    )
    task = Task(
        description=f"Qualify the lead {lead}.",
        expected_output='JSON, such as {"qualified": false}',
        agent=analyst,
    )
    answer = Crew(agents=[analyst], tasks=[task]).kickoff()
    return Verdict.model_validate_json(str(answer), strict=True).qualified
