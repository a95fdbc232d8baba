package detect

import "bytes"

// Format is one vendor's kind of token. The lengths include the prefix.
type Format struct {
	Vendor, Name, Label, Prefix string
	MinLen, MaxLen              int
}

// Formats lists the vendor table.
func Formats() []Format {
	return []Format{
		{"GitHub", "personal access token", "GITHUB_TOKEN", "ghp_", 40, 40},
		{"AWS", "access key ID", "AWS_ACCESS_KEY_ID", "AKIA", 20, 20},
		{"Kaggle", "API token", "KAGGLE_API_TOKEN", "KGAT_", 25, 100},
		{"Anthropic", "API key", "ANTHROPIC_API_KEY", "sk-ant-", 27, 200},
		{"OpenAI", "API key", "OPENAI_API_KEY", "sk-", 23, 200},
	}
}

// Identify returns the format that the whole of value has.
func Identify(value []byte) (Format, bool) {
	for _, f := range Formats() {
		if bytes.HasPrefix(value, []byte(f.Prefix)) && f.MinLen <= len(value) && len(value) <= f.MaxLen {
			return f, true
		}
	}
	return Format{}, false
}

// SecretField reports whether a field name (password, apiKey, x-auth-token) says that its value is a secret.
func SecretField(name []byte) bool {
	for _, word := range []string{"pass", "secret", "token", "key"} {
		if bytes.Contains(bytes.ToLower(name), []byte(word)) {
			return true
		}
	}
	return false
}

// Classify judges an imported dotenv or environment value. Anything doubtful is Secret.
func Classify(name string, value []byte) Secrecy {
	weak := IsWord(value)
	switch secret := SecretField([]byte(name)); {
	case len(value) == 0, !secret && (weak || len(value) < 6 && len(bytes.Trim(value, "0123456789")) == 0):
		return Plain
	case weak:
		return Word
	}
	return Secret
}

// IsWord reports whether value reads as ordinary text (postgres, changeme, my-app),
// so that hiding it everywhere would wreck a log.
func IsWord(value []byte) bool {
	return len(value) <= 12 && len(bytes.Trim(value, "abcdefghijklmnopqrstuvwxyz")) == 0
}

// LooksRandom reports whether text reads as generated rather than as words, a
// host name or a path. It is meant for a token or a slice of one, of 8 bytes or more.
func LooksRandom(text []byte) bool {
	return len(text) >= 8 && len(bytes.Trim(text, "abcdefghijklmnopqrstuvwxyz./-_ ")) > 2
}

func isTokenByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
