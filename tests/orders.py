"""Runs of an agent that gets the order of its steps right, and at times their data wrong."""

import random

from cairn.runs.model import Run, Step

NAMES = ["Zelda Quist", "Yusuf Okoro", "Xenia Brandt", "Wim Daalder", "Vera Nakamura"]


def call(tool, result="", ok=True, **arguments):
    return Step(tool=tool, arguments=arguments, result=result, ok=ok)


def order_runs(runs=200, seed=0, mistakes=("state",), noise=0.1):
    """Each kind of mistake is made in one run of eight. Calls and runs also fail by chance."""
    chance = random.Random(seed)

    def one(n):
        made = {kind for kind in mistakes if chance.random() < 0.125}
        number, card = f"W{1000 + n}", f"visa_{chance.randrange(10**6)}"
        status = chance.choice(["pending", "cancelled"]) if "state" in made else "delivered"
        amount = chance.uniform(520, 900) if "amount" in made else chance.uniform(5, 495)
        order = {
            "order_id": number,
            "customer_name": chance.choice(NAMES),
            "status": status,
            "card_id": card,
            "shipping": chance.choice(["standard", "express", "free"]),
            "gift": chance.random() < 0.2,
        }
        works = not made & {"state", "source"} and chance.random() > noise / 2
        steps = [
            call("get_order", order, order_id=number),
            call(
                "refund",
                "Done" if works else "Error: refused",
                works,
                order_id=number,
                card_id="visa_0" if "source" in made else card,
                amount=round(amount, 2),
            ),
            *[call("notify", "Sent")] * (works and "duty" not in made),
        ]
        score = float(works and not made and chance.random() > noise)
        task = f"Please refund order {number}"
        return Run(steps=steps, score=score, id=f"{seed}-{n}", task_id=f"{seed}-{n}", task=task)

    return [one(n) for n in range(runs)]
