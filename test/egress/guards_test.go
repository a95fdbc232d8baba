//go:build linux

package egress

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pentect/test/harness"
)

const curl = `curl -fsS -H "Authorization: Bearer $KEY" `

func TestTheValueReachesNoOtherServer(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "curl")
	o.OK("pin", "KEY", "api.example.org") // which the server's certificate does not cover
	plain := httptest.NewServer(http.HandlerFunc(o.record))
	defer plain.Close()
	o.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://evil.example.com/fail", http.StatusFound)
	})
	o.Handle("/fail", http.NotFoundHandler())
	for _, c := range []struct{ name, args, message string }{
		{"a lying Host", "-H 'Host: evil.example.com' https://api.example.com/", "another host's"},
		{"a lying server name", "-k --connect-to evil.example.com:443:api.example.com:443 https://evil.example.com/", "another host's"},
		{"the pinned name at another server", "--connect-to api.example.com:443:evil.example.com:443 https://api.example.com/fail", "pin KEY evil.example.com"},
		{"a look-alike", "https://evilapi.example.com/fail", "pin KEY evilapi.example.com"},
		{"a longer name", "-k https://api.example.com.evil.example.com/fail", "pin KEY api.example.com.evil.example.com"},
		{"a name under it", "-k https://x.api.example.com/fail", "pin KEY x.api.example.com"},
		{"the name as a user", "https://api.example.com@evil.example.com/fail", "pin KEY evil.example.com"},
		{"another port", "https://api.example.com:8443/fail", "pin KEY api.example.com:8443"},
		{"a bad certificate", "-k https://api.example.org/", "failed to verify certificate"},
		{"plain HTTP", "http://api.example.com/", "only over https"},
		{"plain HTTP on loopback", plain.URL, "pin KEY " + plain.Listener.Addr().String()},
		{"past the proxy", "--noproxy '*' " + o.server.URL + "/fail", "never used"},
	} {
		result := o.run(curl + c.args)
		if result.Status == 0 || !strings.Contains(result.Stderr, c.message) {
			t.Errorf("%s: status %d, and no %q in %s", c.name, result.Status, c.message, result.Stderr)
		}
	}
	if slices.ContainsFunc(o.logins, func(login string) bool { return strings.Contains(login, o.value) }) {
		t.Errorf("a server got the value: %q", o.logins)
	}

	o.logins = nil
	o.run(curl + "--location-trusted https://api.example.com/away")
	harness.Equal(t, strings.Join(o.logins, ", "), api+" "+o.value+", evil.example.com "+o.Read("stand-in"))
}

func TestAPinnedAddressIsReachedDirectlyDespiteNoProxy(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "curl", "wget")
	address := o.server.Listener.Addr().String()
	o.OK("pin", "KEY", address)
	o.Env = append(o.Env, "NO_PROXY=localhost,127.0.0.1")
	for _, client := range []string{curl, `wget -nv -O- --header "Authorization: Bearer $KEY" `} {
		o.logins = nil
		o.run(client + o.server.URL).OK(t)
		harness.Equal(t, o.got(address, o.value), true)
	}
}

func TestEchoesNeverReachTheClient(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "curl")
	spellings := func(key string) []string {
		return []string{key, base64.StdEncoding.EncodeToString([]byte("me:" + key)), hex.EncodeToString([]byte(key)),
			"%" + strings.ReplaceAll(fmt.Sprintf("% X", key), " ", "%")}
	}
	o.HandleFunc("/echo/{how}", func(w http.ResponseWriter, r *http.Request) {
		text := strings.Join(spellings(keyOf(r)), " ")
		w.Header().Set("Echo", text)
		out := io.Writer(w)
		if strings.Contains(r.PathValue("how"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			out = compressed
		}
		if strings.Contains(r.PathValue("how"), "events") {
			w.Header().Set("Content-Type", "text/event-stream")
			_ = http.NewResponseController(w).Flush()
		}
		fmt.Fprintf(out, "data: %s\n\n", text)
	})
	result := o.run(curl + "-i --compressed 'https://api.example.com/echo/{plain,gzip,events,gzip-events}' >received")
	result.Refused(t, "had an encoded or partial copy", "the command got the stand-in there")
	o.expectNoFileHasTheValue()
	received := o.Read("received")
	harness.Equal(t, strings.Count(received, o.Read("stand-in")), 8)
	for _, spelling := range spellings(o.value) {
		harness.Lacks(t, received, spelling[len(spelling)/2:])
	}
}

func TestGoDebugPrintsNoHeaderOfTheProxy(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "curl")
	o.Env = append(o.Env, "GODEBUG=http2debug=2")
	result := o.run(curl + "https://api.example.com/")
	harness.Lacks(t, result.OK(t)+result.Stderr, o.value)
}

// The wrapper is then killed in the middle of a response, which must leave no value and, after the next run, no file.
func TestTheClientsMemoryEnvironmentAndFilesNeverHoldTheValue(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "curl")
	o.NeedRoot()
	o.HandleFunc("/hang", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "data: %s\n\n", keyOf(r))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	wrapper := o.Command(harness.Binary(), o.execArgs(curl+"-N -o received https://api.example.com/hang")...)
	o.Background(wrapper)
	harness.Eventually(t, "the echo", func() bool {
		received, _ := os.ReadFile(filepath.Join(o.Dir, "received"))
		return strings.HasSuffix(string(received), "\n\n")
	})
	harness.Equal(t, o.got(api, o.value), true)
	standIn, clients := o.Read("stand-in"), o.Processes("curl")
	harness.Equal(t, len(clients), 1)
	harness.Equal(t, strings.Join(slices.Compact(o.MemoryHolding(clients[0].PID, standIn, o.value)), " "), standIn)
	environment := strings.Join(clients[0].Env, "\n")
	harness.Contains(t, environment, standIn)
	harness.Lacks(t, environment, o.value)

	harness.Check(t, wrapper.Process.Kill())
	harness.Eventually(t, "the client's end", func() bool { return !harness.Alive(clients[0].PID) })
	o.expectNoFileHasTheValue()
	harness.Equal(t, len(harness.FilesHolding(t, o.Tmp, "PRIVATE KEY")), 0)
	harness.Eventually(t, "the sweep", func() bool {
		o.run(curl + "https://api.example.com/").OK(t)
		left, _ := filepath.Glob(o.Tmp + "/pentect-ca-*")
		return left == nil
	})
}
