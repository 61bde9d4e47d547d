"""Lets the pages that are checked at once share one launch of a slow program."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batches(Generic[Question, Answer]):
    """A question that comes while others are being answered goes into the next batch. A lone one never waits."""

    def __init__(self, answer_all: Callable[[Sequence[Question]], Sequence[Answer]]) -> None:
        self._answer_all = answer_all
        self._waiting: list[tuple[Question, Future[Answer]]] = []
        self._worker = ThreadPoolExecutor(1)

    def ask(self, question: Question) -> Future[Answer]:
        own = Future[Answer]()
        self._waiting.append((question, own))
        self._worker.submit(self._answer_those_waiting)
        return own

    def _answer_those_waiting(self) -> None:
        batch = [self._waiting.pop(0) for _ in range(len(self._waiting))]
        try:
            answers = self._answer_all([question for question, _ in batch]) if batch else []
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)
