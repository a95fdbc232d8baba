package shots

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
)

const (
	digits = "0123456789"
	hex    = digits + "abcdef"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnum  = digits + upper + "abcdefghijklmnopqrstuvwxyz"
)

// Secret is a value that is planted on a page.
type Secret struct {
	Kind, Name, Value string
	// Stored says that the session holds the value. Other values are left to the detectors.
	Stored bool
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) text(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func (d dice) uuid() string {
	return strings.Join([]string{d.text(hex, 8), d.text(hex, 4), "4" + d.text(hex, 3), "a" + d.text(hex, 3), d.text(hex, 12)}, "-")
}

// secret is stored one time in three. Otherwise only its format, or only its name, gives it away.
func (d dice) secret() Secret {
	switch d.IntN(6) {
	case 0, 1:
		return pick(d,
			Secret{"stored token", "UPSTREAM", d.text(alnum, 35), true},
			Secret{"stored hex", "TENANT", d.text(hex, 32), true},
			Secret{"stored password", "LOGIN", d.text(alnum, 5) + d.text("!@#%&*", 1) + d.text(alnum, 6+d.IntN(6)), true},
		)
	case 2:
		return pick(d,
			Secret{"named token", "AUTH_TOKEN", d.text(alnum, 32), false},
			Secret{"named hex", "CLIENT_SECRET", d.text(hex, 40), false},
			Secret{"named base64", "AWS_SECRET_ACCESS_KEY", d.text(alnum+"+/", 40), false},
			Secret{"named password", "DB_PASSWORD", d.text(alnum, 7) + d.text("!@#%", 1) + d.text(alnum, 8), false},
		)
	}
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	jwt := encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(`{"sub":"`+d.uuid()+`"}`) + "." + d.text(alnum+"-_", 43)
	return pick(d,
		Secret{"GitHub", "GITHUB", "ghp_" + d.text(alnum, 36), false},
		Secret{"GitLab", "GITLAB", "glpat-" + d.text(alnum, 20), false},
		Secret{"AWS", "AWS_ID", "AKIA" + d.text(upper+"234567", 16), false},
		Secret{"Stripe", "STRIPE", "sk_live_" + d.text(alnum, 24), false},
		Secret{"Anthropic", "ANTHROPIC", "sk-ant-api03-" + d.text(alnum+"-_", 93) + "AA", false},
		Secret{"OpenAI", "OPENAI", "sk-proj-" + d.text(alnum+"-_", 74) + "T3BlbkFJ" + d.text(alnum+"-_", 74), false},
		Secret{"Google", "MAPS", "AIza" + "Sy" + d.text(alnum+"-_", 33), false},
		Secret{"Slack", "SLACK", "xoxb-" + d.text(digits, 12) + "-" + d.text(digits, 13) + "-" + d.text(alnum, 24), false},
		Secret{"npm", "NPM", "npm_" + d.text(alnum, 36), false},
		Secret{"JWT", "SESSION", jwt, false},
	)
}
