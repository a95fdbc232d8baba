//go:build unix && soak

package clients

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"io"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

// usualHosts are those that the scripted provider stands in for.
var usualHosts = []string{"api.anthropic.com", "api.openai.com", "chatgpt.com", "generativelanguage.googleapis.com",
	"us-east5-aiplatform.googleapis.com"}

// issue returns a certificate for usualHosts, and in PEM the authority that signed it.
func issue(t *testing.T) (tls.Certificate, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	authority := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test authority"},
		NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	server := &x509.Certificate{SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "test server"},
		NotBefore: from, NotAfter: until, DNSNames: usualHosts}
	root, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	harness.Check(t, err)
	leaf, err := x509.CreateCertificate(rand.Reader, server, authority, key.Public(), key)
	harness.Check(t, err)
	return tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key}, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root})
}

// standInForProviders gives the user a proxy on loopback whose tunnels all end at the scripted provider.
// A client then needs no base URL, and behaves as it does with its maker's service.
func (u *user) standInForProviders() {
	t := u.T
	target, err := url.Parse(u.provider.URL)
	harness.Check(t, err)
	certificate, authority := issue(t)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
	// With a login Codex asks where its workspace is. That answer must not lead it around the gateway.
	routes.HandleFunc("/backend-api/wham/accounts/check", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"accounts":[{"id":"a","workspace_backend_origin":"https://chatgpt.com","account_routing_override":"us"}]}`)
	})
	secure := httptest.NewUnstartedServer(routes)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || !slices.Contains(usualHosts, r.URL.Hostname()) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", secure.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(proxy.Close)
	file := u.Write(u.home("authority.pem"), string(authority))
	u.setenv("HTTPS_PROXY="+proxy.URL, "SSL_CERT_FILE="+file, "NODE_EXTRA_CA_CERTS="+file)
}

// features lists what a request asks for: its route, headers, betas, options, tools and the kinds of its items.
func features(r provider.Request) []string {
	found := map[string]bool{"route " + r.Path: true}
	for name, values := range r.Header {
		found["header "+name] = true
		if strings.Contains(name, "Beta") {
			for beta := range strings.SplitSeq(strings.Join(values, ","), ",") {
				found["beta "+beta] = true
			}
		}
	}
	var walk func(path string, raw json.RawMessage)
	walk = func(path string, raw json.RawMessage) {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		_, _ = json.Unmarshal(raw, &members), json.Unmarshal(raw, &elements) // it is at most one of them
		for name, member := range members {
			found[path+"."+name] = true
			if name == "name" || name == "type" || name == "model" || string(member) == "true" {
				found[path+"."+name+"="+string(member)] = true
			}
			if !slices.Contains([]string{"input_schema", "parameters", "parametersJsonSchema"}, name) {
				walk(path+"."+name, member)
			}
		}
		for _, element := range elements {
			walk(path, element)
		}
	}
	walk("body", r.Body)
	return slices.Sorted(maps.Keys(found))
}

// knownLosses are what no setting brings back. docs/reference/clients.md has those that a user would notice.
var knownLosses = map[string][]string{
	"claude": {"beta mid-conversation-system-clear-at", "beta cyber-verification-status", "body.attributes.credentialKind",
		"route /api/claude_cli/bootstrap", "route /api/claude_code/settings", "route /api/claude_code/organizations/", "route /api/claude_code_penguin_mode"},
	"claude signed in": {"beta mid-conversation-system-clear-at"},
	"claude on Vertex": {"beta thinking-binding-controls", "body.tools.eager_input_streaming"},
	"codex":            {"header Version", "header X-Codex-Installation-Id", "route /backend-api/codex/models"},
	"codex signed in":  {"header Version", "header X-Codex-Installation-Id", "header X-Openai-Account-Routing-Override"},
}

// A client that is given a base URL switches off what it thinks that only its maker's service has.
func TestFeaturesSurviveTheGateway(t *testing.T) {
	for _, c := range []struct {
		name   string
		client driver.Client
		signIn func(*user)
	}{
		{"claude", driver.Claude(), func(*user) {}},
		{"claude signed in", driver.Claude(), (*user).signInToClaude},
		{"claude on Vertex", driver.Claude(), (*user).useVertex},
		{"codex", driver.Codex(), func(u *user) { u.Write(u.home(".codex/auth.json"), driver.Object("OPENAI_API_KEY", driver.Key)) }},
		{"codex signed in", driver.Codex(), (*user).signInToChatGPT},
		{"gemini", driver.Gemini(), func(*user) {}},
		{"opencode", driver.Opencode(), func(*user) {}},
		{"pi", driver.Pi(), func(*user) {}},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := func(launched bool) (all []string) {
				u := newUser(t, c.client)
				c.signIn(u)
				u.standInForProviders()
				value := harness.Token()
				u.Set("API_TOKEN", value)
				// Claude Code then makes all its calls, also those that do not use the base URL.
				u.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=")
				u.setenv("OPENAI_ORGANIZATION=team", "OPENAI_PROJECT=shop")
				u.provider.Script(provider.Do(u.Shell("echo one")))
				command := slices.Concat([]string{u.Program()}, u.Start, []string{"remember " + value}, u.Trusting)
				if u.Name == "codex" { // so that it compacts after the first turn
					command = append(command, "-c", "model_auto_compact_token_limit=1")
				}
				if launched {
					command = slices.Concat([]string{harness.Binary(), u.Name}, command[1:])
				}
				result := u.Capture(u.Command(command[0], command[1:]...))
				if len(u.provider.Turns()) < 2 {
					t.Fatalf("the provider got %d turns\n%s%s", len(u.provider.Turns()), result.Stdout, result.Stderr)
				}
				harness.Equal(t, u.provider.Saw(value), !launched)
				for _, request := range u.provider.Requests() {
					if request.Header.Get("Upgrade") == "" { // the gateway cannot inspect a WebSocket
						all = append(all, features(request)...)
					}
				}
				slices.Sort(all)
				return slices.Compact(all)
			}
			direct, launched := run(false), run(true)
			t.Logf("%d features without Pentect, and %d with it", len(direct), len(launched))
			for _, feature := range direct {
				known := slices.ContainsFunc(knownLosses[c.name], func(prefix string) bool { return strings.HasPrefix(feature, prefix) })
				if !known && !slices.Contains(launched, feature) && feature != "header Content-Encoding" {
					t.Errorf("lost: %s", feature)
				}
			}
		})
	}
}
