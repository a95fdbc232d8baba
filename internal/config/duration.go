package config

import (
	"errors"
	"strings"
	"time"
)

// Duration is a positive length of time, written as 90s, 15m, 1h30m or 7d.
type Duration struct{ time.Duration }

// UnmarshalText parses a duration for the config and for flags.
func (d *Duration) UnmarshalText(text []byte) error {
	written, unit := strings.ToLower(string(text)), time.Duration(1)
	if days, ok := strings.CutSuffix(written, "d"); ok {
		written, unit = days+"h", 24
	}
	parsed, err := time.ParseDuration(written)
	if d.Duration = parsed * unit; err != nil || parsed <= 0 || d.Duration/unit != parsed {
		return errors.New("expected a positive duration such as 90s, 15m, 8h or 7d")
	}
	return nil
}
