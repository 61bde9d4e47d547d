"""A small Go module, and the means to survey it."""

from docagent.settings import Options
from docagent.survey import survey
from tests.support import write_files

SHOP = {
    "go.mod": "// The shop.\nmodule example.com/shop/v2\n\ngo 1.21\n",
    "README.md": "# shop\n\n## Fill a cart\n\n```go\ncart := shop.NewCart()\ncart.Add(3)\ntotal := cart.Total()\n```\n",
    "cart.go": """// Package shop adds up prices. It is small.
package shop

import "example.com/shop/v2/internal/ledger"

type Cart struct {
\tOwner string // Who pays.
\tsum   int
\tlabel
}

type label struct{}

func (label) Label() string { return "cart" }

type Receipt = ledger.Entry

type Size int

const (
\tSmall Size = iota
\t// Large needs a van.
\tLarge
)

// NewCart makes an empty cart.
func NewCart() *Cart { return &Cart{} }

func (c *Cart) Add(
\tprice int, // In cents.
) {
\tif price < 0 {
\t\tpanic("negative price")
\t}
\tc.sum += price
}

func (c *Cart) Total() int { return c.sum }

// Pay ends the visit.
//
// Deprecated: it is free now.
func (c *Cart) Pay() (*Receipt, error) { return &Receipt{}, nil }

func (c *Cart) hidden() {}
""",
    "internal/ledger/ledger.go": "package ledger\n\ntype Entry struct{}\n\nfunc (Entry) Print() {}\n\nfunc Open() {}\n",
    "tax/tax.go": "package tax\n\n// On gives a fifth.\nfunc On(price int) int { return price / 5 }\n",
    "tax/example_test.go": """package tax_test

import (
\t"fmt"
\t"os"

\t"example.com/shop/v2/tax"
)

func ExampleOn() {
\tfmt.Println(tax.On(100))
\t// Output: 20
}

var _ = os.Args
""",
    "cmd/till/main.go": 'package main\n\nimport "fmt"\n\nfunc Run() {}\n\nfunc main() { fmt.Println("till") }\n',
}


def surveyed(folder, files):
    options = Options(write_files(folder, files))
    return survey(options.open_repo(), options)
