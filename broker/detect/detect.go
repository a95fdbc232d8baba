// Package detect finds secrets that nobody stored: by a vendor's format, by the syntax around them and by the name of
// their field. It runs in the broker, so it never puts a value in a string and keeps none of the text that it is shown.
//
// Every rule has an anchor, a few bytes such as "ghp_", "://" or "pass". A prefilter skips to the places where an
// anchor may be, and only there does a rule, a function named find…, read the text. Take this line:
//
//		db_password: "tiger42" # staging
//
//	 1. The prefilter stops at "pass", the anchor of findField.
//	 2. findField reads the whole name, and strengthOf rates it: under this one, nearly any value is a secret.
//	 3. findAssigned passes the colon, and findLiteral reads the string.
//	 4. The tables in judge.go decide that tiger42 is a password, and no placeholder, reference or path.
//	 5. The rule reports it to its probe, and the Scanner returns it with the label DB_PASSWORD.
//
// Text arrives in pieces. Had this one ended at "tig", the rule would have read past the end, and its result would
// have been dropped. The Scanner would then hold back the text from where the rule said that a secret may start
// (text.consider), and run the rule again on more. So findings do not depend on how a stream is cut. A rule that
// searches ahead stops at a handle, so that masking twice finds nothing new.
package detect

import "regexp"

const (
	// Lookbehind is how much settled text a caller of Scan keeps as context.
	Lookbehind = maxContext + maxLag
	// MaxFinding is the length of the longest finding.
	MaxFinding = 256 << 10
	// Marker replaces a secret that could not be stored. Like a handle, it is never a finding.
	Marker = "<<REDACTED>>"
)

// Secrecy says how widely a value is hidden. A greater one hides more.
type Secrecy uint8

const (
	// Plain is a setting such as PORT=3000. It is never hidden, and may be in a program's arguments.
	Plain Secrecy = iota
	// Weak is a secret that ordinary text has too, such as postgres. It is hidden only where it stands as a password.
	Weak
	// Secret is hidden wherever it appears.
	Secret
)

// String returns the word by which users know s.
func (s Secrecy) String() string {
	return [...]string{Plain: "plain", Weak: "weak", Secret: "secret"}[s]
}

// Finding is the place of a secret's own bytes, without quotes or a scheme such as Bearer.
type Finding struct {
	Start, End int
	Label      string // a valid label: from the field name, else from the rule
	Secrecy    Secrecy
}

// Shift moves the findings by an offset, in place, and returns them.
func Shift(findings []Finding, by int) []Finding {
	for i := range findings {
		findings[i].Start += by
		findings[i].End += by
	}
	return findings
}

// Pattern is a user's regular expression. Its first group, if it has one, is the secret.
type Pattern struct {
	Label string
	Regex string
}

// Options adds to the built-in detectors.
type Options struct {
	PII       bool      // also find email addresses, SSNs, card numbers and phone numbers
	Extra     []Pattern // the user's own patterns
	RuleFiles []string  // paths of rules in gitleaks' TOML format
	Allow     []string  // regular expressions for values that are not secrets
}

// Hint is what is known of a text besides its bytes.
type Hint struct {
	FileName string // the file that the text is the content of
	Field    string // the field whose value the whole text is
}

// Detector is a set of rules. It is safe for concurrent use.
type Detector struct {
	anchors *anchors
	pii     bool
	user    []*userRule
	allow   []*regexp.Regexp
}

// New returns a detector, and a warning for each rule that it had to drop.
func New(o Options) (d *Detector, warnings []string) {
	d = &Detector{pii: o.PII}
	warnings = d.addUserRules(o)
	if !o.PII && len(d.user) == 0 {
		d.anchors = defaultAnchors()
		return d, warnings
	}
	d.anchors = newAnchors()
	if o.PII {
		addPII(d.anchors)
	}
	for _, rule := range d.user {
		rule.register(d.anchors)
	}
	return d, warnings
}

// NewScanner returns a scanner at the start of a stream.
func (d *Detector) NewScanner(h Hint) *Scanner {
	s := &Scanner{credit: maxCredit}
	s.probe = probe{Detector: d, hint: h, file: kindOfFile(h.FileName), inTest: isTestFile(h.FileName)}
	s.probe.tried = make([]int, len(d.user))
	return s
}
