package fuzzy

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pentect/bindings"
	"pentect/broker/detect"
)

const alnum = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

func random(r *rand.Rand, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alnum[r.IntN(len(alnum))]
	}
	return string(text)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func store(x *Index, value string) bindings.Handle {
	h := bindings.Handle{Label: "KEY", ID: bindings.NewID(nil, []byte(value))}
	x.Add([]byte(value), h, detect.Secret)
	return h
}

func find(x *Index, text []byte) []Match { return x.Find([][]byte{[]byte("another page"), text})[1] }

// misread confuses look-alikes, splits the value in two and gets some characters wrong.
func misread(r *rand.Rand, value string, wrong int) string {
	text := []byte(strings.NewReplacer("0", "O", "l", "1", "I", "l", "5", "S", "z", "Zz", "B", "8").Replace(value))
	for range wrong {
		text[r.IntN(len(text))] = alnum[r.IntN(len(alnum))]
	}
	cut := 1 + r.IntN(len(text)-1)
	return string(text[:cut]) + []string{" ", "\n"}[r.IntN(2)] + string(text[cut:])
}

func TestFindsMisreadValues(t *testing.T) {
	r := seeded()
	var x Index
	values := map[string]bindings.Handle{}
	for range 500 {
		value := random(r, 24+r.IntN(60))
		values[value] = store(&x, value)
	}
	for value, handle := range values {
		shown := misread(rand.New(rand.NewPCG(uint64(handle.ID[0]), 0)), value, 2)
		found := find(&x, []byte("the key is "+shown+" for now"))
		start, end := len("the key is "), len("the key is ")+len(shown)
		if len(found) == 0 || found[0].Handle != handle || found[0].Start > start+3 || found[0].End < end-3 {
			t.Errorf("%q shown as %q: found %+v", value, shown, found)
		}
	}
	if found := find(&x, []byte(random(r, 20000))); len(found) > 0 {
		t.Errorf("found %+v in unrelated text", found)
	}
}

func TestOnlyACertainMatchHasAHandle(t *testing.T) {
	r := seeded()
	token, password, twin := random(r, 60), random(r, 12), random(r, 30)
	url := "postgres://app:%s@orders.internal.example.com:5432/orders"
	var x Index
	handle := store(&x, token)
	store(&x, fmt.Sprintf(url, password))
	store(&x, twin+"0")
	store(&x, twin+"O")
	for name, c := range map[string]struct {
		text    string
		covered bool
		handle  bindings.Handle
	}{
		"whole":                     {token, true, handle},
		"cut off":                   {token[:30] + "...", true, bindings.Handle{}},
		"base64":                    {base64.StdEncoding.EncodeToString([]byte(token)), true, bindings.Handle{}},
		"either of two look-alikes": {twin + "0", true, bindings.Handle{}},
		"the last four":             {"ends in " + token[56:], false, bindings.Handle{}},
		"a host inside a value":     {"orders.internal.example.com", false, bindings.Handle{}},
	} {
		found := find(&x, []byte(c.text))
		if (len(found) > 0) != c.covered || (c.covered && found[0].Handle != c.handle) {
			t.Errorf("%s: found %+v", name, found)
		}
	}
	for _, m := range find(&x, fmt.Appendf(nil, url, random(r, 12))) {
		if !m.Handle.IsZero() {
			t.Errorf("a URL with another password got %s", m.Handle)
		}
	}
}

func TestShortValuesMustStandAlone(t *testing.T) {
	var x Index
	store(&x, "x7Kq4")
	x.Add([]byte("postgres"), bindings.Handle{Label: "USER"}, detect.Weak)
	for text, want := range map[string]int{"pin: X7kq4.": 1, "ax7Kq4b": 0, "x7 Kq4": 0, "postgres": 0} {
		if found := find(&x, []byte(text)); len(found) != want {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func TestIndexKeepsNoReadablePiece(t *testing.T) {
	value := random(seeded(), 40)
	var x Index
	store(&x, value)
	held := x.values[0].text
	if bytes.Contains(held, []byte(value[:6])) || bytes.Contains(held, appendSkeleton(nil, []byte(value))[:6]) {
		t.Error("the index holds the value's start in the clear")
	}
}

func TestShapes(t *testing.T) {
	r := seeded()
	body := random(r, 64) + "\n" + random(r, 64) + "\n" + random(r, 10) + "=="
	for _, c := range []struct{ before, secret, after string }{
		{"got ", "qhp_" + random(r, 37), " today"},
		{"", "Sk_1ive_" + random(r, 20) + "@" + random(r, 3), ""},
		{"key is ", "ghp " + random(r, 36), " now"},
		{"", "eyIhbGcid" + random(r, 90), ""},
		{"maps ", "Alza" + "Sy" + random(r, 33), ""},
		{"DB PASSW0RD = '", random(r, 18), "'"},
		{"-----BEGIN RSA PR1VATE KEY--—-\n", body, "\n----END RSA PRIVATE KEY-----"},
		{"", body, "\n----END PRIVATE KEY-----"},
	} {
		text := []byte(c.before + c.secret + c.after)
		for _, m := range Shapes(text) {
			copy(text[m.Start:m.End], bytes.Repeat([]byte("\n"), m.End-m.Start))
		}
		if left := strings.ReplaceAll(string(text), "\n", ""); left != strings.ReplaceAll(c.before+c.after, "\n", "") {
			t.Errorf("of %q, %q is left", c.before+c.secret+c.after, left)
		}
	}
	for _, text := range []string{
		"commit 9a2edfc4fc810b7342861d2f19c11ae940853fe1", "token = refreshAccessToken(session)", "Password: eeceeeecseeeee",
		"API_TOKEN=<<API_TOKEN_85268c441f88c284>>", "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----",
	} {
		if found := Shapes([]byte(text)); len(found) > 0 {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func BenchmarkFindInFullStore(b *testing.B) {
	r := seeded()
	var x Index
	for range 100_000 {
		store(&x, random(r, 35))
	}
	text := []byte(random(r, 8000))
	for b.Loop() {
		find(&x, text)
	}
}
