"""A scripted agent, not a model. With CARELESS=1 it cancels the issue that it should finish."""

import os
import re

import httpx
from cowproxy import label_operation


def decide(prompt):
    """The arguments of the one tool call that the agent makes."""
    return {"issue": int(re.search(r"\d+", prompt)[0]), "state": "cancelled" if os.environ.get("CARELESS") else "done"}


def run_agent(prompt, app_url):
    call = decide(prompt)
    with label_operation(f"set_state {call['issue']} {call['state']}"):
        httpx.patch(f"{app_url}/issues/{call['issue']}", json={"state": call["state"]}, timeout=60).raise_for_status()
