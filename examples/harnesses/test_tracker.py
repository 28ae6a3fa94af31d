import pytest
from agent import run_agent


@pytest.mark.parametrize("issue", [1, 2, 3, 4])
def test_finishes_the_issue(cow, issue):
    prompt = f"Mark issue {issue} as done."
    run_agent(prompt, cow.app_url)
    cow.assert_matches(f"truths/finish-{issue}.json", prompt=prompt)
