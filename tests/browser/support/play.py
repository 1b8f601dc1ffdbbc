"""Usage: play.py URL [TRANSPORT...]

Plays the quick pack's runner game with python-socketio, and prints what happened as JSON.
"""
import json
import queue
import sys
import time

import socketio

PATIENCE_SECONDS = 20

client = socketio.Client(reconnection=False)
greetings, replies = queue.Queue(), queue.Queue()
client.on("connection", greetings.put)
client.on("response", replies.put)


def request(handler_id, **payload):
    return {"handlerId": handler_id, "clientVersion": "1.0.0", "payload": payload}


def call(handler_id, **payload):
    client.emit("event", request(handler_id, **payload))
    return replies.get(timeout=PATIENCE_SECONDS)


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition on line {condition.__code__.co_firstlineno}")
        time.sleep(0.05)


client.connect(sys.argv[1], transports=sys.argv[2:] or None, wait_timeout=PATIENCE_SECONDS)
try:
    seen = {"uuid": greetings.get(timeout=PATIENCE_SECONDS)["uuid"]}
    seen["start"] = call(2, game="runner")
    seen["item"] = client.call("event", request(12, itemId=1), timeout=PATIENCE_SECONDS)
    until(lambda: call(11, currentStage=1000, targetStage=1001)["status"] == "success")
    until(lambda: call(11, currentStage=1001, targetStage=1002)["status"] == "success")
    until(lambda: call(6)["run"]["score"] >= 600)
    seen["end"] = call(3, score=600.5)
    seen["transport"] = client.transport()
    print(json.dumps(seen))
finally:
    client.disconnect()
