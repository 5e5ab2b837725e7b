"""Dry runs through the inspector's routes, and ways to read their cards."""

import json

import httpx

from tests.support.analyzers import CARD, MAIL, NAME

PROMPT = f"Help {NAME} ({MAIL}) with card {CARD}."


def post(client, key=None, **body):
    headers = {"authorization": f"Bearer {key or client.api_key}"}
    content = json.dumps({"scenario": "chat", "prompt": PROMPT} | body)
    return httpx.post(f"{client.proxy.address}/inspector/run", content=content, headers=headers, timeout=30)


def run(client, key=None, **body):
    return post(client, key, **body).raise_for_status().json()


def joined(pieces):
    return "".join(piece["text"] for piece in pieces)


def marked(pieces, form):
    return [piece["text"] for piece in pieces if piece.get("form") == form]


def card_of(cards, kind):
    return next(card for card in cards if card["kind"] == kind)


def forms(card):
    return {name: pieces[0].get("form") for name, pieces in card["fields"]}
