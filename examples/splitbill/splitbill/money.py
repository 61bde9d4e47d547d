from decimal import Decimal

CENT = Decimal("0.01")


def split(amount: str | Decimal, ways: int) -> list[Decimal]:
    """Divide an amount into shares that add up exactly. The first shares take the spare cents.

    >>> [str(share) for share in split("10.00", 3)]
    ['3.34', '3.33', '3.33']
    """
    share, spare = divmod(int(Decimal(amount) / CENT), ways)
    return [(share + (index < spare)) * CENT for index in range(ways)]
