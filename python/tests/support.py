import httpx

app = httpx.Client(timeout=60, trust_env=False)


def close(issue):
    return f"UPDATE issues SET state = 'closed' WHERE id = {issue}"


def sql(url, statement):
    return app.post(url, content=statement).json()


def labels(score):
    return [operation["label"] for operation in score["operations"]]
