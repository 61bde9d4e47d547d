import argparse

from splitbill import Group, settle


def main() -> None:
    parser = argparse.ArgumentParser(prog="splitbill", description="Work out who pays whom.")
    parser.add_argument("paid", nargs="+", metavar="NAME=AMOUNT", help="what each person paid")
    paid = dict(entry.split("=") for entry in parser.parse_args().paid)
    group = Group(list(paid))
    for name, amount in paid.items():
        group.add(name, amount)
    for payment in settle(group):
        print(payment)
