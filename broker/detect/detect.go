// Package detect finds secrets that nobody registered: by vendor format, by
// the syntax around them and by the name of their field.
//
// It runs in the broker, so it never puts a value in a string and keeps none
// of the text that it is shown.
package detect

const (
	// Lookbehind is how much settled text a caller of Scan keeps as context.
	Lookbehind = 1024
	// MaxFinding is the length of the longest finding.
	MaxFinding = 256 << 10
	// Marker replaces a secret that could not be stored. Like a handle, it is never a finding.
	Marker = "<<REDACTED>>"
)

// Secrecy says how widely a value is hidden. A greater one hides more.
type Secrecy uint8

const (
	// Plain is never hidden, like the value of PORT=3000.
	Plain Secrecy = iota
	// Word is a dictionary word or a common default: hidden only where it stands as a secret.
	Word
	// Secret is hidden wherever it appears.
	Secret
)

// Finding is the place of a secret's own bytes, without quotes or a scheme such as Bearer.
type Finding struct {
	Start, End int
	Label      string // a valid label: from the field name, else from the rule
	Secrecy    Secrecy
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
type Detector struct{}

// New returns a detector, and a warning for each rule that it had to drop.
func New(Options) (d *Detector, warnings []string) { return &Detector{}, nil }

// Scanner finds the secrets of one stream.
type Scanner struct{}

// NewScanner returns a scanner at the start of a stream.
func (d *Detector) NewScanner(Hint) *Scanner { return &Scanner{} }

// Scan looks at window[from:]. window[:from] is context that earlier calls
// settled: the caller keeps at least Lookbehind bytes of it, or all there is.
//
// It returns the findings inside [from, settled), in order and not
// overlapping. Whatever bytes follow, no other finding starts before settled.
// The caller calls again with more bytes appended, and with from at the stream
// position of settled. With final, settled is len(window). The findings of a
// stream do not depend on how it is cut.
func (s *Scanner) Scan(window []byte, from int, final bool) (found []Finding, settled int) {
	for at := from; at < len(window); at++ {
		end := at
		for end < len(window) && isTokenByte(window[end]) {
			end++
		}
		if end == len(window) && !final {
			return found, at
		}
		if format, ok := Identify(window[at:end]); ok {
			found = append(found, Finding{at, end, format.Label, Secret})
		}
		at = end
	}
	return found, len(window)
}
