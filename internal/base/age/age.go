// Package age reads the --since of the audit log and of history.
package age

import (
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Parse returns the moment that an age such as 20m or 3d, a date or a time stands
// for. For no text it is zero.
func Parse(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidArgument,
		"since is %.40q. Give an age such as 30m, 2h or 3d, a date such as 2026-05-17, or an RFC 3339 time.", text)
}
