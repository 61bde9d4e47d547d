"""Small pieces of the sentences that users are shown."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
