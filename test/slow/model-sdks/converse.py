"""Holds one conversation with the model that the environment names, and prints the replies as the SDK gives them."""

import json
import sys

import anthropic
import openai

api, streams = sys.argv[1], sys.argv[2] == "true"
parameters = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
user = {"role": "user", "content": "Close issue 1."}


def chat():
    completions = openai.OpenAI().chat.completions

    def ask(messages):
        tools = [{"type": "function", "function": {"name": "close", "parameters": parameters}}]
        request = {"model": "mock", "messages": messages, "tools": tools}
        if not streams:
            return completions.create(**request)
        with completions.stream(**request, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion()

    first = ask([user])
    said = first.choices[0].message
    return first, ask([user, said, {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "ok"}])


def responses():
    def ask(**more):
        request = {"model": "mock", "tools": [{"type": "function", "name": "close", "parameters": parameters}], **more}
        if not streams:
            return openai.OpenAI().responses.create(**request)
        with openai.OpenAI().responses.stream(**request) as stream:
            return stream.get_final_response()

    first = ask(input=user["content"])
    result = {"type": "function_call_output", "call_id": first.output[1].call_id, "output": "ok"}
    return first, ask(input=[result], previous_response_id=first.id)


def messages():
    def ask(history):
        tools = [{"name": "close", "input_schema": parameters}]
        request = {"model": "mock", "max_tokens": 9, "messages": history, "tools": tools}
        if not streams:
            return anthropic.Anthropic().messages.create(**request)
        with anthropic.Anthropic().messages.stream(**request) as stream:
            return stream.get_final_message()

    first = ask([user])
    result = {"type": "tool_result", "tool_use_id": first.content[1].id, "content": [{"type": "text", "text": "ok"}]}
    return first, ask([user, {"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}])


replies = {"chat": chat, "responses": responses, "messages": messages}[api]()
print(json.dumps([reply.to_dict(warnings=False) for reply in replies]))
