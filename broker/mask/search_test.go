package mask

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pentect/bindings"
	"pentect/broker/detect"
)

// searchable is an index, and the values in it by name.
type searchable struct {
	*Index
	values map[string]string
}

func newSearchable(values map[string]string) searchable {
	s := searchable{NewIndex(), values}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		secrecy := detect.Secret
		if strings.HasPrefix(name, "PLAIN") {
			secrecy = detect.Plain
		} else if detect.IsWord([]byte(values[name])) {
			secrecy = detect.Weak
		}
		s.Add(Value{[]byte(values[name]), s.handle(name), name, secrecy})
	}
	return s
}

func (s searchable) handle(name string) bindings.Handle {
	return bindings.Handle{Label: name, ID: bindings.NewID([]byte("key"), []byte(s.values[name]))}
}

func (s searchable) query(args []string, used ...string) (q Query) {
	for _, arg := range args {
		q.Args = append(q.Args, []byte(arg))
	}
	for _, name := range used {
		open := func() []byte { return []byte(s.values[name]) }
		q.Used = append(q.Used, Used{Handle: s.handle(name), Label: name, Times: 1, Open: open})
	}
	return q
}

// holders describes a search's answer as "2:TOKEN 3:TOKEN".
func holders(labels []string) string {
	var held []string
	for i, label := range labels {
		if label != "" {
			held = append(held, fmt.Sprintf("%d:%s", i, label))
		}
	}
	return strings.Join(held, " ")
}

func reversed(text string) string {
	b := []byte(text)
	slices.Reverse(b)
	return string(b)
}

func TestSearch(t *testing.T) {
	r := seeded(1)
	account, claims := "51"+randomText(r, alnum, 15), "eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJzaG9wIiwicmVmIjoiYWJj"
	token, key, dbPassword := "github_pat_"+randomText(r, alnum, 82), randomKey(r), randomText(r, alnum, 14)
	v := map[string]string{
		"TOKEN": token, "KEY": key, "SYMBOLS": password, "PG": "postgres", "REDIS": "redis", "SHORT": "k7q", "YEAR": "Summer2024",
		"MIXED": "production-Xk29dkQ", "PHRASE": "correct horse battery staple", "PARTS": "x7Kq:9fZ2:wB81:pp0e",
		"URL":    "postgres://shopadmin:" + dbPassword + "@ep-c9akciq32xw.db.example.com:5432/inventory",
		"JSON":   `{"project_id":"shop-prod-4711","client_email":"ci@shop.example.com","api_key":"` + randomText(r, alnum, 30) + `"}`,
		"FIELDS": "Server=orders.example.com;Database=ordering;Password=" + randomText(r, alnum, 20),
		"STRIPE": "sk_live_" + account + randomText(r, alnum, 40), "PLAIN_STRIPE": "pk_live_" + account + randomText(r, alnum, 40),
		"JWT": claims + "X1." + randomText(r, alnum, 43), "PLAIN_PORT": "3000",
	}
	s := newSearchable(v)
	b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	words := strings.Fields
	for _, c := range []struct {
		args       []string
		used, want string
	}{
		{[]string{"curl", "-H", "Authorization: Bearer " + token, "https://example.com"}, "", "2:TOKEN"},
		{[]string{"t", "", token, "", password}, "", "2:TOKEN 4:SYMBOLS"},
		{[]string{token}, "", "0:TOKEN"},
		{[]string{"t", b64(token), b64("a" + token), b64("ab" + token), "x"}, "", "1:TOKEN 2:TOKEN 3:TOKEN"},
		{[]string{"t", hex.EncodeToString([]byte(token)), "-v", url.QueryEscape(password), strconv.Quote(password)}, "", "1:TOKEN 3:SYMBOLS 4:SYMBOLS"},
		{[]string{"t", b64(token[30:60])}, "", "1:TOKEN"},
		{[]string{"t", token[40:48], "--", strings.ToUpper(token[50:58]), "--", reversed(token[60:68])}, "", "1:TOKEN 3:TOKEN 5:TOKEN"},
		{[]string{"t", token[40:47]}, "", ""},
		{[]string{"t", keyBody(key)[2][5:13]}, "", "1:KEY"},
		{[]string{"t", dbPassword[3:11]}, "", "1:URL"},
		{[]string{"t", v["URL"], v["JSON"], v["JWT"]}, "", "1:URL 2:JSON 3:JWT"},
		{[]string{"t", strings.ToUpper(v["PHRASE"]), "-", reversed(v["YEAR"])}, "", "1:PHRASE 3:YEAR"},

		// Word splitting.
		{words("t " + v["PHRASE"] + " x"), "", "1:PHRASE 2:PHRASE 3:PHRASE 4:PHRASE"},
		{words("t " + password + " --"), "", "1:SYMBOLS 2:SYMBOLS"},
		{words("t x7Kq 9fZ2 wB81 pp0e x"), "", "1:PARTS 2:PARTS 3:PARTS 4:PARTS"},

		// What is public or ordinary.
		{words("docker run -p 3000:3000 " + v["PLAIN_STRIPE"]), "", ""},
		{words("psql -h ep-c9akciq32xw.db.example.com -p 5432 -U shopadmin inventory"), "URL", ""},
		{words("t shop-prod-4711 ci@shop.example.com"), "JSON", ""},
		{words("t orders.example.com ordering"), "FIELDS", ""},
		{words("t github_pat_ sk_live_"), "TOKEN STRIPE", ""},
		{[]string{"grep", "-e", "-----BEGIN PRIVATE KEY-----"}, "KEY", ""},
		{words("t " + claims + "Y2.other"), "", ""},
		{words("t /srv/production-x86/ summer-2024.jpg correct horse"), "", ""},
		{words("curl -u me:" + v["MIXED"] + " https://example.com/production/"), "MIXED", "2:MIXED"},
		{words("t " + s.handle("TOKEN").String()), "", ""},

		// Weak and short values.
		{words("psql -U postgres"), "", ""},
		{words("postgres"), "", ""},
		{words("kubectl get secret postgres"), "", ""},
		{[]string{"git", "commit", "-m", "Upgrade\n\npostgres"}, "", ""},
		{words("t --password postgres"), "", "2:PG"},
		{words("mysql -upostgres -ppostgres"), "", "2:PG"},
		{words("mysql -u postgres -ppostgres"), "PG", "3:PG"},
		{words("docker run -e POSTGRES_PASSWORD=postgres postgres"), "PG", "3:PG"},
		{words("redis-cli -h redis -a redis"), "REDIS", "4:REDIS"},
		{words("/opt/postgres/t postgres postgresql.conf"), "PG", "1:PG"},
		{words("t xPOSTGRESx"), "PG", "1:PG"},
		{words("t sergtsop"), "PG", "1:PG"},
		{words("t " + b64("postgres")), "PG", "1:PG"},
		{words("t k7q -xk7q ak7qb"), "", "1:SHORT 2:SHORT"},
		{words("t ak7qb"), "SHORT", "1:SHORT"},
		{words("t producti"), "MIXED", "1:MIXED"},
	} {
		got := holders(s.Search(s.query(c.args, words(c.used)...)))
		if got != c.want {
			t.Errorf("%q using %q: got %q, want %q", c.args, c.used, got, c.want)
		}
	}
}

func TestSearchSparesTheOptionsBesideATokenThatAValueRepeats(t *testing.T) {
	r := seeded(1)
	for range 300 {
		token := randomText(r, alnum, 32)
		for _, between := range []string{"\n", "\r\n", " ", "\n-"} {
			s := newSearchable(map[string]string{"LINES": token + between + token, "TOKEN": token})
			for _, ends := range [][2]string{{token[31:], token[:1]}, {token[30:], token[:2]}} {
				args := []string{"[", "-" + ends[0], token, ends[1]}
				if got := holders(s.Search(s.query(args, "TOKEN"))); got != "2:TOKEN" {
					t.Fatalf("%q with %q between: got %q", args, between, got)
				}
			}
		}
	}
}

func TestSearchCountsExpansions(t *testing.T) {
	s := newSearchable(map[string]string{"PW": "postgres"})
	q := s.query([]string{"t", "--password=postgres", "postgres"}, "PW")
	q.Used[0].Times = 2
	if got := holders(s.Search(q)); got != "1:PW 2:PW" {
		t.Errorf("got %q", got)
	}
}

func TestSearchFindsSlicesOfASettingThatBecomesASecret(t *testing.T) {
	value := randomText(seeded(5), alnum, 30)
	s := newSearchable(map[string]string{"PLAIN_X": value})
	s.Add(Value{[]byte(value), s.handle("PLAIN_X"), "X", detect.Secret})
	if got := holders(s.Search(s.query([]string{"t", value[3:11]}))); got != "1:PLAIN_X" {
		t.Errorf("got %q", got)
	}
}

func TestSearchTakesAFindingOnlyIfUsed(t *testing.T) {
	value := randomText(seeded(2), alnum, 30)
	s := searchable{NewIndex(), map[string]string{"FOUND": value}}
	s.addFound([]byte(value), s.handle("FOUND"), detect.Secret)
	args := []string{"t", value, "--", value[3:11]}
	if got := holders(s.Search(s.query(args))); got != "" {
		t.Errorf("not used: got %q", got)
	}
	if got := holders(s.Search(s.query(args, "FOUND"))); got != "1:FOUND 3:FOUND" {
		t.Errorf("used: got %q", got)
	}
}

func TestSearchFindsEverySliceOfRandomValues(t *testing.T) {
	r := seeded(3)
	missed, total := 0, 0
	for _, alphabet := range []string{alnum, alnum + symbols[:len(symbols)-1], "0123456789abcdef", alnum[26:], alnum[:26] + "234567"} {
		for range 20 {
			value := randomText(r, alphabet, 32)
			s := newSearchable(map[string]string{"X": value})
			for at := range len(value) - fragmentSize + 1 {
				args := []string{"t", value[at : at+fragmentSize]}
				if holders(s.Search(s.query(args, "X"))) != "1:X" {
					t.Errorf("%q of %q is not found though used", args[1], value)
				}
				total++
				if holders(s.Search(s.query(args))) == "" {
					missed++
				}
			}
		}
	}
	// By chance a few read like words.
	if missed*100 > total {
		t.Errorf("%d of %d slices are not found", missed, total)
	}
	t.Logf("%d of %d slices count only if used", missed, total)
}

func BenchmarkSearch(b *testing.B) {
	for _, count := range []int{10, 10_000} {
		r, values := seeded(4), map[string]string{}
		for i := range count {
			values["V"+strconv.Itoa(i)] = randomText(r, alnum, 40)
		}
		s := newSearchable(values)
		q := s.query([]string{
			"curl", "-fsS", "-H", "Authorization: Bearer " + values["V1"], "-H", "Content-Type: application/json",
			"-d", `{"name":"release-2.4.1","draft":false}`, "https://api.example.com/v1/projects/4711/releases",
		}, "V1")
		b.Run(strconv.Itoa(count)+" values", func(b *testing.B) {
			for b.Loop() {
				s.Search(q)
			}
		})
	}
}
