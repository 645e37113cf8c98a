"""A team's assistant: python assistant.py URL KEY, and then a question on each line."""

import sys

from graphsvc import Client

url, key = sys.argv[1:]
earlier: list[str] = []

# The key's filter is the permission. Nothing here has to check what the user may see.
with Client(url, api_key=key) as documents:
    for question in filter(None, map(str.strip, sys.stdin)):
        result = documents.ask(question, previous=earlier)
        earlier.append(question)
        if result.carried:
            print(f"(about {', '.join(result.carried)})")
        print(result.answer or "The documents do not say.")
        cited = (hit for hit in result.results if hit.passage_id in result.citations)
        for number, hit in enumerate(cited, 1):
            print(f"  [{number}] {hit.title} ({hit.document_id})")
