package time

import "syscall"

// Seconds that Now adds, so that a second run shows which output depends on the date.
var docagentShift = func() (seconds int64) {
	digits, _ := syscall.Getenv("DOCAGENT_SHIFT")
	for _, digit := range digits {
		seconds = seconds*10 + int64(digit-'0')
	}
	return seconds
}()
