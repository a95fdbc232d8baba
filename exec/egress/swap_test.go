package egress

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pentect/bindings"
)

const (
	asForm = "Content-Type: application/x-www-form-urlencoded"
	asJSON = "Content-Type: application/json; charset=utf-8"
)

func TestHeadersAreSwappedAndReported(t *testing.T) {
	for _, http1 := range []bool{false, true} {
		f := start(t, setup{http1: http1, handler: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }})
		got := f.do(f.request("/a%2Fb?x=1;y=%zz", "", bearer, "X-Api-Key: $S", "User-Agent: $S", "X-Amz-Meta-Note: $S", "X-Forwarded-For: a"))
		sent := f.last()
		for name, want := range map[string]string{
			"Authorization": "Bearer $V", "X-Api-Key": "$V", "User-Agent": "$S", "X-Amz-Meta-Note": "$S", "X-Forwarded-For": "a",
			"Proxy-Authorization": "", "Accept-Encoding": "",
		} {
			if sent.Header.Get(name) != f.fill(want) {
				t.Errorf("%s is %q, want %s", name, sent.Header.Get(name), want)
			}
		}
		if sent.RequestURI != "/a%2Fb?x=1;y=%zz" || (sent.ProtoMajor == 1) != http1 || (got.ProtoMajor == 1) != http1 {
			t.Errorf("the server got %s %s, and the client %s", sent.RequestURI, sent.Proto, got.Proto)
		}
		want := Event{Kind: Swapped, Label: "KEY", Host: hostOf(t, f.server.URL), Method: "POST", Status: http.StatusCreated}
		if !slices.Equal(f.events, []Event{want}) {
			t.Errorf("events: %v", f.events)
		}
	}
}

func TestBasicIsSwappedInTheUserAndThePassword(t *testing.T) {
	f := start(t, setup{})
	for _, login := range [][2]string{{"$S", ""}, {"x-access-token", "$S"}} {
		r := f.request("/", "")
		r.SetBasicAuth(f.fill(login[0]), f.fill(login[1]))
		f.do(r)
		user, password, _ := f.last().BasicAuth()
		if user+":"+password != f.fill(strings.ReplaceAll(login[0]+":"+login[1], "$S", "$V")) {
			t.Errorf("for %v the server got %q and %q", login, user, password)
		}
	}
}

func TestOnlyNamedPlacesAreSwapped(t *testing.T) {
	places := []bindings.Place{"path", "query:key", "body:secret", "body:auth.token", "header:cookie"}
	f := start(t, setup{value: `12:a b&c"d/e?` + "f9Qk2LmZ81xT", places: places})
	for _, c := range []struct{ url, body, header, want string }{
		{"/bot$S/x", "", "A: b", "/bot12:a%20b%26c%22d/e%3Ff9Qk2LmZ81xT/x "},
		{"/?a=%7e&key=$S", "", "A: b", "/?a=%7e&key=12%3Aa%20b%26c%22d%2Fe%3Ff9Qk2LmZ81xT "},
		{"/", "note=$S&secret=$S", asForm, "/ note=$S&secret=12%3Aa%20b%26c%22d%2Fe%3Ff9Qk2LmZ81xT"},
		{"/", `{ "auth": {"token" : "$S"}, "n": 1.0 }`, asJSON, `/ { "auth": {"token" : "12:a b&c\"d/e?f9Qk2LmZ81xT"}, "n": 1.0 }`},
		{"/", `{"secret":"$S"}`, asForm, `/ {"secret":"12:a b&c\"d/e?f9Qk2LmZ81xT"}`},
		// A gist cannot publish the key.
		{"/", `{"files":{"secret":"$S"},"$S":1,"token":["$S"]}`, asJSON, ""},
		{"/", `{"content":"&secret=$S"}`, asForm, ""},
		{"/", `{"content":"\",\"secret\":\"$S"}`, asJSON, ""},
		{"/", "secret=$S", "Content-Type: text/plain", ""},
	} {
		if c.want == "" {
			c.want = c.url + " " + c.body
		}
		f.do(f.request(c.url, c.body, c.header))
		if got := f.last().RequestURI + " " + f.last().body; got != f.fill(c.want) {
			t.Errorf("the server got\n%s, want\n%s", got, f.fill(c.want))
		}
	}
	f.do(f.request("/", "", "Cookie: s=$S"))
	if got := f.last().Header.Get("Cookie"); got != f.fill("s=$V") {
		t.Errorf("the cookie is %q", got)
	}
}

func TestAStandInInAnUnnamedBodyFieldIsLeftAndNoted(t *testing.T) {
	f := start(t, setup{})
	f.do(f.request("/", "client_secret=$S", asForm))
	notes := f.Summary().Notes
	if f.last().body != f.fill("client_secret=$S") || len(notes) != 1 || notes[0].Place != "body:client_secret" {
		t.Errorf("the server got %q; notes: %v", f.last().body, notes)
	}
}

func TestRefusals(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the wrong host got a request") }))
	defer plain.Close()
	wrong := "pentect pin KEY " + hostOf(t, plain.URL).String()
	for name, c := range map[string]struct {
		setup
		url, header, want string
	}{
		"query":             {url: "/?api_key=$S", want: "query:api_key"},
		"other parameter":   {setup: setup{places: []bindings.Place{"query:key"}}, url: "/?key=$S&q=$S", want: "query:q"},
		"odd parameter":     {url: "/?%1b[2J%27=$S", want: "no pin can name"},
		"path":              {url: "/bot$S/x", want: "place path"},
		"cookie":            {url: "/", header: "Cookie: s=$S", want: "header:cookie"},
		"line break":        {setup: setup{value: newToken() + "\r\nX: y"}, url: "/", header: bearer, want: "line break"},
		"wrong host":        {url: plain.URL, header: bearer, want: wrong},
		"wrong host, URL":   {url: plain.URL + "/?k=$S", want: wrong},
		"wrong host, Basic": {url: strings.Replace(plain.URL, "//", "//u:$S@", 1), want: wrong},
		"plain HTTP":        {setup: setup{hosts: []bindings.Host{{Name: "a.invalid", Port: 80}}}, url: "http://a.invalid/", header: bearer, want: "only over https"},
		"bad certificate":   {setup: setup{untrusted: true}, url: "/", header: bearer, want: "failed to verify certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, c.setup)
			f.expectRefusal(f.do(f.request(c.url, "", slices.DeleteFunc([]string{c.header}, func(h string) bool { return h == "" })...)), c.want)
		})
	}
}

func TestOneSecretsHostDoesNotGetAnother(t *testing.T) {
	elsewhere := []bindings.Host{{Name: "other.invalid", Port: 443}}
	f := start(t, setup{hosts: elsewhere})
	other := Secret{Label: "OTHER", StandIn: newToken(), Value: []byte(newToken()), Hosts: elsewhere}
	check(t, f.Add(other))
	f.expectRefusal(f.do(f.request("/", "", bearer, "X-Key: "+other.StandIn)), "OTHER is not pinned")

	other.Hosts = []bindings.Host{{Name: "late.invalid", Port: 443}}
	if f.Add(other) == nil {
		t.Error("a secret was added for a host that the CA does not cover")
	}
}

func TestAPinnedLoopbackAddressIsSwappedOverPlainHTTP(t *testing.T) {
	var got string
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got = r.Header.Get("Authorization")
		w.Header().Set("Echo", got)
	}))
	f := start(t, setup{hosts: []bindings.Host{hostOf(t, plain.URL)}})
	echo := f.do(f.request(plain.URL, "", bearer)).Header.Get("Echo")
	plain.Close()
	if got != f.fill("Bearer $V") || echo != f.fill("Bearer $S") {
		t.Errorf("the server got %q, and the client %q", got, echo)
	}
}

func TestARedirectIsJudgedAfresh(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the wrong host got a request") }))
	defer plain.Close()
	f := start(t, setup{handler: func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, plain.URL+"/?key="+r.Header.Get("X-Key"), http.StatusFound)
	}})
	got := f.do(f.request("/", "", "X-Key: $S"))
	if got.StatusCode != http.StatusForbidden || got.Request.URL.RawQuery != f.fill("key=$S") {
		t.Errorf("status %d at %s", got.StatusCode, got.Request.URL)
	}
}

func TestAPathIsSentAsItWasWritten(t *testing.T) {
	for _, http1 := range []bool{false, true} {
		f := start(t, setup{http1: http1, places: []bindings.Place{"path"}})
		for _, path := range []string{"/group%2Fapp/auth0|42", `/{a}%2f"é"^`, "/%2F|/bot$S", "/%7e;a=b"} {
			r := f.request("/?q=a|b", "", bearer)
			r.URL.Opaque = f.fill(path)
			f.do(r)
			if got, want := f.last().RequestURI, f.fill(strings.ReplaceAll(path, "$S", "$V"))+"?q=a|b"; got != want {
				t.Errorf("the server got %s, want %s", got, want)
			}
		}
	}
}
