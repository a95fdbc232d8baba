package migrate

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/project/manifest"
)

// judge says what may be written into the manifest. That is committed, so in doubt the answer is no.
type judge struct {
	client *broker.Client
	// secrets are those of all the files. No setting or description may have one in it.
	secrets [][]byte
	// values are those of all the keys, of which none is lost.
	values [][]byte
}

func (j *judge) learn(a *assignment) {
	j.values = append(j.values, a.value)
	if a.err == nil && detect.Classify(a.Key, a.value) == detect.Secret && !detect.IsTrivial(a.value) {
		j.secrets = append(j.secrets, a.value)
	}
}

// isSetting reports whether a key's value may be committed. An empty secret may not, since it would be filled in there.
func (j *judge) isSetting(key string, value []byte) bool {
	if len(bytes.TrimSpace(value)) == 0 {
		return detect.Classify(key, []byte("example")) == detect.Plain && !strings.Contains(strings.ToUpper(key), "KEY")
	}
	isText := utf8.Valid(value) && !bytes.ContainsFunc(value, unicode.IsControl)
	isDoubtful := hasPasswordLikeWord(value) || mayBeLogin(value)
	return isText && !isDoubtful && detect.Classify(key, withoutNumberedWords(value)) == detect.Plain && !j.holdsSecret(value)
}

// mayBeLogin is true of user:password, and false of a URL, of host:5432 and of C:\data.
func mayBeLogin(value []byte) bool {
	_, password, _ := bytes.Cut(value, []byte(":"))
	return bytes.ContainsFunc(password, unicode.IsLetter) && !bytes.ContainsAny(value, `/\ `)
}

// mayCommit reports whether the text around a template's names is harmless, as in postgres://app:${PASSWORD}@db/shop.
func (j *judge) mayCommit(key string, template manifest.Template, byLabel map[string]*variable) bool {
	if len(template) == 1 {
		return true
	}
	text := fillTemplate(template, func(label string) []byte {
		if v := byLabel[label]; j.isSetting(v.key, v.final.value) {
			return v.final.value
		}
		return nil
	})
	address, err := url.Parse(string(text))
	if err != nil || address.Host == "" {
		return j.isSetting(key, text)
	}
	// The rules for a whole URL doubt any user and any query, so each part is judged by itself.
	password, _ := address.User.Password()
	harmless := password == "" && j.isSetting("USER", []byte(address.User.Username()))
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		harmless = harmless && j.isSetting("", []byte(name)) && (value == "" || j.isSetting(name, []byte(value)))
	}
	address.User, address.RawQuery = nil, ""
	return harmless && j.isSetting(key, []byte(address.String()))
}

// holdsSecret asks the broker too, which knows what the user has stored.
func (j *judge) holdsSecret(text []byte) bool {
	if slices.ContainsFunc(j.secrets, func(secret []byte) bool { return bytes.Contains(text, secret) }) {
		return true
	}
	masked, _, err := j.client.MaskTexts([]mask.Text{{Data: text}}, broker.MaskOptions{StoredOnly: true})
	return err != nil || masked[0] != nil && !bytes.Equal(masked[0], text)
}

// hasPasswordLikeWord reports whether text has a word such as hunter2 or Summer2024, which no detector knows.
// us-east-1, OAuth2 and sha256 are too short to count.
func hasPasswordLikeWord(text []byte) bool {
	const shortest = 7
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range bytes.FieldsFuncSeq(withoutNumberedWords(text), separates) {
		isMixed := bytes.ContainsFunc(word, unicode.IsLetter) && bytes.ContainsFunc(word, unicode.IsDigit)
		if isMixed && len(word) >= shortest {
			return true
		}
	}
	return false
}

// numberedWord matches the common words that only look like a password, as in utf8mb4_bin and us-central1.
var numberedWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:utf8mb|sqlite|python|psycopg|central|northeast|southeast)\d(\b|_)`)
})

func withoutNumberedWords(text []byte) []byte {
	if !numberedWord().Match(text) {
		return text // and no copy is left to wipe
	}
	return numberedWord().ReplaceAll(text, []byte("word$1"))
}
