// Package config loads the user's settings and lets a project tighten them.
package config

import "time"

// Config is the settings in force. docs/reference/config.md describes each.
type Config struct {
	Scope           Scope
	Idle            time.Duration
	RememberFiles   bool
	Redaction       Redaction
	RestoreProse    bool
	UnknownFormats  UnknownFormats
	OCR             OCR
	UnscannedImages Unscanned
	Tunnel          Tunnel
	Programs        []Program
	StoreKey        StoreKey
	Overrides       []Override
}

// Redaction governs the detectors.
type Redaction struct {
	Mode          Mode
	PII           bool
	ExtraPatterns []Pattern
	// RuleFiles are absolute paths.
	RuleFiles []string
	Allow     []string
}

// HasRules reports whether there are patterns beyond the built-in ones.
func (r Redaction) HasRules() bool { return len(r.ExtraPatterns)+len(r.RuleFiles)+len(r.Allow) > 0 }

// Pattern is a user's own detector.
type Pattern struct {
	Label string `toml:"label"`
	Regex string `toml:"regex"`
}

// The settings that are a choice among words.
type (
	Scope          string
	Mode           string
	UnknownFormats string
	OCR            string
	Unscanned      string
	Tunnel         string
)

// Their values, each from the weakest to the strictest.
const (
	ScopeDevice  Scope = "device"
	ScopeProject Scope = "project"
	ScopeSession Scope = "session"

	ModeOff    Mode = "off"
	ModeWarn   Mode = "warn"
	ModeRedact Mode = "redact"

	UnknownIgnore UnknownFormats = "ignore"
	UnknownError  UnknownFormats = "error"

	OCROff OCR = "off"
	OCROn  OCR = "on"

	UnscannedAllow Unscanned = "allow"
	UnscannedBlock Unscanned = "block"

	TunnelCloudflared Tunnel = "cloudflared"
	TunnelOff         Tunnel = "off"
)

// Default returns the settings of a user who has no config.
func Default() Config {
	return Config{
		Scope:           ScopeDevice,
		Idle:            8 * time.Hour,
		RememberFiles:   true,
		Redaction:       Redaction{Mode: ModeRedact},
		UnknownFormats:  UnknownError,
		OCR:             OCROn,
		UnscannedImages: UnscannedBlock,
		Tunnel:          TunnelOff,
	}
}
