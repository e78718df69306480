package verb

import (
	"strconv"
	"strings"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// ParseDuration reads 10s, 30m, 2h, 7d, 1d12h or a number of seconds. Empty text is zero.
func ParseDuration(argument, text string) (time.Duration, error) {
	const longest = 366 * 24 * time.Hour
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	spelled := daysAsHours(text)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < time.Millisecond || d > longest {
		return 0, fault.Invalid("Write it as 10s, 30m, 2h, 7d or a number of seconds.", "%s: %q is not a time from 1ms to a year", argument, frame.Clip(text, 40))
	}
	return d, nil
}

// daysAsHours respells the days in a time such as 1d12h, since [time.ParseDuration] has no unit for them.
func daysAsHours(text string) string {
	before, after, found := strings.Cut(text, "d")
	start := len(strings.TrimRight(before, "0123456789."))
	days, err := strconv.ParseFloat(before[start:], 64)
	if !found || err != nil {
		return text
	}
	return before[:start] + strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + after
}

// ParseSince reads a date, an RFC 3339 time, or an age such as 2h. Empty text is the zero Time.
func ParseSince(text string) (chain.Time, error) { return parseTime("since", text, -1) }

// ParseDeadline is [ParseSince] for a time to come, such as 2h from now.
func ParseDeadline(argument, text string) (chain.Time, error) { return parseTime(argument, text, 1) }

func parseTime(argument, text string, direction time.Duration) (chain.Time, error) {
	if text == "" {
		return "", nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return chain.At(t), nil
		}
	}
	d, err := ParseDuration(argument, text)
	if err != nil {
		return "", fault.Invalid("Write it as 2h, 7d, 2027-01-31 or 2027-01-31T09:00:00Z.", "%s: %q is not a length of time, a date or a time", argument, frame.Clip(text, 40))
	}
	return chain.At(time.Now().Add(direction * d)), nil
}

// Seconds converts a wait argument, which is nil if it was left out.
func Seconds(wait *float64, fallback time.Duration) time.Duration {
	if wait == nil {
		return fallback
	}
	return time.Duration(*wait * float64(time.Second))
}
