"""Labels each tool call of a sample, whichever solver or agent makes it.

Inspect opens a span for a call just before it runs the tool, and awaits a provider for the span's id. That is the one
public place where all calls pass. An approver would replace the task's own, and switch off the providers' native tools.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.tool import ToolCall
from inspect_ai.util import span_id_provider

from ..async_client import AsyncLease


@contextmanager
def labelling(lease: AsyncLease) -> Iterator[None]:
    labelled: set[tuple[str | None, int]] = set()

    def next_call(name: str) -> ToolCall | None:
        """Of the latest reply that called the tool, the first call that has not run."""
        for event in reversed(transcript().events):
            if not isinstance(event, ModelEvent) or not event.output.choices:
                continue
            for place, call in enumerate(event.output.message.tool_calls or []):
                if call.function == name and (event.uuid, place) not in labelled:
                    labelled.add((event.uuid, place))
                    return call
        return None

    async def provide(name: str, _parent_id: str | None, requested_id: str | None) -> str:
        if lease.has_lane and (call := next_call(name)):
            await lease.label(f"{call.function} {json.dumps(call.arguments, ensure_ascii=False, default=str)}")
        return requested_id or uuid4().hex

    # The block ends in another task than it began in, where the provider cannot be reset and is about to go anyway.
    with suppress(ValueError), span_id_provider(provide):
        yield
