"""Share costs in a group and work out who pays whom."""

from splitbill.group import Expense, Group, UnknownMemberError
from splitbill.money import split
from splitbill.settle import Payment, settle

__all__ = ["Expense", "Group", "Payment", "UnknownMemberError", "settle", "split"]
