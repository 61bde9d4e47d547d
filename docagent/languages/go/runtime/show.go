package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// docagentShow reports the value of a statement whose comment gives a result.
func docagentShow(line int) func(...any) {
	return func(values ...any) {
		var shown []string
		for position, value := range values {
			if value != nil || position == 0 { // People leave out an error that is nil.
				shown = append(shown, fmt.Sprint(value))
			}
		}
		events, _ := os.OpenFile(os.Getenv("DOCAGENT_EVENTS"), os.O_APPEND|os.O_WRONLY, 0)
		fmt.Fprintf(events, `{"event": "value", "line": %d, "text": %s}`+"\n", line, strconv.Quote(strings.Join(shown, ", ")))
		events.Close()
	}
}
