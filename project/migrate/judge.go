package migrate

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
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

func (j *judge) learn(key string, a *assignment) {
	j.values = append(j.values, a.value)
	if a.err == nil && detect.Classify(key, a.value) == detect.Secret && !detect.IsTrivial(a.value) {
		j.secrets = append(j.secrets, a.value)
	}
}

// isSetting reports whether a key's value may be committed. An empty secret may not, since it would be filled in there.
func (j *judge) isSetting(key string, value []byte) bool {
	if len(bytes.TrimSpace(value)) == 0 {
		return detect.Classify(key, []byte("example")) == detect.Plain && !strings.Contains(strings.ToUpper(key), "KEY")
	}
	isText := utf8.Valid(value) && !bytes.ContainsFunc(value, unicode.IsControl)
	isDoubtful := hasPasswordLikeWord(value) || mayBeLogin(value) || hasSecretField(value)
	return isText && !isDoubtful && detect.Classify(key, withoutNumberedWords(value)) == detect.Plain && !j.holdsSecret(value)
}

// hasSecretField is true of https://shop.test/?token=letmein.
func hasSecretField(value []byte) bool {
	return slices.ContainsFunc(filledField().FindAllSubmatch(value, -1), func(match [][]byte) bool { return detect.SecretField(match[1]) })
}

var filledField = lazy(`(\w+)=[^&;\s]`)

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
	written := goDSN().ReplaceAllString(strings.TrimPrefix(string(text), "jdbc:"), "mysql://$1@$2$3")
	address, err := url.Parse(written)
	if err != nil || address.Host == "" {
		return j.isSetting(key, text) || authScheme().Match(text) || !detect.SecretField([]byte(key)) && j.areSettings(written)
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

var (
	// authScheme is what is left of "Bearer ${TOKEN}".
	authScheme = lazy(`^(?:Bearer|Basic|Token) $`)
	// goDSN matches root:@tcp(db:3306)/shop, which is a URL in all but its spelling.
	goDSN = lazy(`^([^@/]*)@(?:tcp\(([^)]*)\))?(/.*)$`)
)

// areSettings reports whether a connection string, such as "host=db password=" or "Server=db;Password=", has no secret.
// Only its first field may lack a name, as in "cache:6379,password=".
func (j *judge) areSettings(text string) bool {
	separator := " "
	for _, other := range []string{",", ";"} {
		if strings.Contains(text, other) && !strings.Contains(text, " password=") {
			separator = other
		}
	}
	fields := strings.Split(text, separator)
	for i, field := range fields {
		name, value, isNamed := strings.Cut(strings.TrimSpace(field), "=")
		value = strings.Trim(value, quotes)
		isHarmless := fieldName().MatchString(name) && !hasPasswordLikeWord([]byte(name)) &&
			(value == "" || !strings.Contains(value, "=") && j.isSetting(name, []byte(value)))
		if !isNamed {
			isHarmless = name == "" || i == 0 && j.isSetting("HOST", []byte(name))
		}
		if !isHarmless {
			return false
		}
	}
	return len(fields) > 1 && strings.Contains(text, "=")
}

// fieldName matches host, User Id and PDO's pgsql:host.
var fieldName = lazy(`^(?:[a-z]+:)?[A-Za-z_]+(?: [A-Za-z]+){0,2}$`)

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
var numberedWord = lazy(`\b(?:utf8mb|sqlite|python|psycopg|central|northeast|southeast)\d(\b|_)`)

func withoutNumberedWords(text []byte) []byte {
	if !numberedWord().Match(text) {
		return text // and no copy is left to wipe
	}
	return numberedWord().ReplaceAll(text, []byte("word$1"))
}
