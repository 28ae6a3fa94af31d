"""The same four cases as a task of samples, and as a suite. The model is a mock."""

import httpx
from agent import decide
from cowproxy import current_lease
from cowproxy.inspect import matches, session, suite
from inspect_ai import Task, task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import chain, generate, use_tools
from inspect_ai.tool import tool


@tool
def set_state():
    async def execute(issue: int, state: str):
        """Changes the state of an issue.

        Args:
            issue: The issue's number.
            state: One of open, in review, done and cancelled.
        """
        async with httpx.AsyncClient(base_url=current_lease().app_url, timeout=60) as tracker:
            return (await tracker.patch(f"/issues/{issue}", json={"state": state})).text

    return execute


def mock_reply(messages, *_):
    if messages[-1].role == "tool":
        output = ModelOutput.from_content("mock", "Done.")
    else:
        output = ModelOutput.for_tool_call("mock", "set_state", decide(messages[-1].text))
    # Or Inspect would download a tokenizer to count with.
    output.usage = ModelUsage()
    return output


def mock_model():
    return get_model("mockllm/model", custom_outputs=mock_reply)


@task
def samples():
    return Task(
        dataset=[Sample(f"Mark issue {n} as done.", target=f"truths/finish-{n}.json") for n in (1, 2, 3, 4)],
        setup=session(),
        solver=[use_tools(set_state()), generate()],
        scorer=matches(),
        model=mock_model(),
    )


@task
def from_suite():
    return task_with(suite("suite.yaml", solver=chain(use_tools(set_state()), generate())), model=mock_model())
