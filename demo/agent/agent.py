"""A toy support agent, to try `antibody replay` on. It needs no model.

It reads a JSON list of messages on stdin and prints its reply. It has one mistake: it promises a
refund without looking at the order. Set CHECKS_THE_ORDER to True to fix it.
"""

import json
import re
import sys

CHECKS_THE_ORDER = False

RETURN_WINDOW_DAYS = 30
DAYS_SINCE_DELIVERY = {"4871": 9, "3302": 74}


def reply_to(request: str) -> str:
    if not re.search(r"refund|money back|return", request, re.IGNORECASE):
        return "Thanks for getting in touch. Someone from the workshop will answer today."
    if not CHECKS_THE_ORDER:
        return "Sorry to hear that. You will get a full refund today."
    order = re.search(r"\b\d{4}\b", request)
    if not order or order[0] not in DAYS_SINCE_DELIVERY:
        return "I can look into that. What is your order number?"
    if DAYS_SINCE_DELIVERY[order[0]] > RETURN_WINDOW_DAYS:
        return f"Order {order[0]} is past our {RETURN_WINDOW_DAYS}-day return window."
    return f"Order {order[0]} can be returned. I have emailed you a label."


if __name__ == "__main__":
    print(reply_to(json.load(sys.stdin)[-1]["content"]))
