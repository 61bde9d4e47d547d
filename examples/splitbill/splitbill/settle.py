from dataclasses import dataclass
from decimal import Decimal

from splitbill.group import Group


@dataclass(frozen=True)
class Payment:
    """Money that one member hands to another."""

    sender: str
    receiver: str
    amount: Decimal

    def __str__(self) -> str:
        return f"{self.sender} pays {self.receiver} {self.amount}"


def settle(group: Group) -> list[Payment]:
    """List the payments that clear every balance, largest debt first."""
    owed = group.balances()
    payments = []
    while any(owed.values()):
        sender, receiver = min(owed, key=owed.__getitem__), max(owed, key=owed.__getitem__)
        amount = min(-owed[sender], owed[receiver])
        owed[sender] += amount
        owed[receiver] -= amount
        payments.append(Payment(sender, receiver, amount))
    return payments
