import pytest
from splitbill import Group, UnknownMemberError, settle, split


@pytest.fixture
def trip():
    group = Group(["Ana", "Ben", "Chie"])
    group.add("Ana", "90.00", "Cabin")
    return group


def test_settle_a_trip(trip):
    payments = settle(trip)
    assert [str(payment) for payment in payments] == ["Ben pays Ana 30.00", "Chie pays Ana 30.00"]


def test_share_an_expense_among_some(trip):
    trip.add("Ben", "20.00", "Kayak", among=["Ben", "Chie"])
    assert str(trip.balances()["Chie"]) == "-40.00"


def test_a_latecomer_shares_later_expenses(trip):
    trip.join("Dev")
    trip.add("Chie", "40.00", "Dinner")
    assert str(trip.balances()["Dev"]) == "-10.00"


def test_shares_add_up():
    assert str(sum(split("100.00", 7))) == "100.00"


def test_a_stranger_cannot_pay(trip):
    with pytest.raises(UnknownMemberError):
        trip.add("Zed", "5.00")
