from dataclasses import dataclass
from decimal import Decimal

from splitbill.money import CENT, split


class UnknownMemberError(ValueError):
    """An expense names someone who is not in the group."""


@dataclass(frozen=True)
class Expense:
    """One purchase: who paid, and who shares it."""

    payer: str
    amount: Decimal
    label: str
    among: tuple[str, ...]


class Group:
    """People who share costs, and what they have spent."""

    def __init__(self, members: list[str]) -> None:
        self.members = list(members)
        self.expenses: list[Expense] = []

    def add(self, payer: str, amount: str, label: str = "", *, among: list[str] | None = None) -> Expense:
        """Record an expense. Everyone shares it, unless `among` names who does."""
        sharing = tuple(among or self.members)
        for name in (payer, *sharing):
            if name not in self.members:
                raise UnknownMemberError(f"{name} is not in the group")
        self.expenses.append(Expense(payer, Decimal(amount).quantize(CENT), label, sharing))
        return self.expenses[-1]

    def join(self, name: str) -> None:
        """Add a member, who shares only later expenses."""
        self.members.append(name)

    def total(self) -> Decimal:
        """Add up everything that the group has spent.

        >>> lunch = Group(["Ana", "Ben"])
        >>> soup = lunch.add("Ana", "12.50", "Soup")
        >>> bread = lunch.add("Ben", "4.00", "Bread")
        >>> print(lunch.total())
        16.50
        """
        return sum((expense.amount for expense in self.expenses), 0 * CENT)

    def balances(self) -> dict[str, Decimal]:
        """Say what each member is owed. A negative balance is a debt."""
        owed = dict.fromkeys(self.members, 0 * CENT)
        for expense in self.expenses:
            owed[expense.payer] += expense.amount
            for name, share in zip(expense.among, split(expense.amount, len(expense.among)), strict=True):
                owed[name] -= share
        return owed
