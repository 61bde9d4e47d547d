"""Holds a run to its budget of repository text, counting each text once."""

from docagent.model import tokens


class ReadBudget:
    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.spent = 0
        self.files: set[str] = set()
        self._paid: set[str] = set()

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def take(self, text: str, *, keep: int = 0) -> str:
        """The whole lines of `text` that the budget still covers, with `keep` tokens left over."""
        if text not in self._paid:
            fitting = tokens.cut(text, self.left - keep)
            text = text if fitting == text else fitting.rpartition("\n")[0]
            self.spent += tokens.count(text)
            self._paid.add(text)
        return text
