//go:build linux

package evidence_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/broker/wire"
	"pentect/test/harness"
)

func TestBrokerOfAnotherVersion(t *testing.T) {
	t.Parallel()
	s, value, _ := imported(t)
	socket, upstream := shortSocketPath(s), newProvider(t)
	s.OK("stop")
	listener, err := net.Listen("unix", socket)
	harness.Check(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request, _ := (&wire.Reader{R: conn}).Read()
			harness.Equal(t, len(request.Blobs), 0) // no value is sent before the versions agree
			_, _ = conn.Write([]byte{wire.Version + 1, 0, 0, 0, 0, 0, 0, 0, 0, 0})
			conn.Close()
		}
	}()
	for _, args := range [][]string{
		{"set", "OTHER"}, {"import"}, {"mask"}, {"resolve"}, {"exec", "--", "cat"}, {"exec", "echo $PENTECT_TOKEN"},
		{"gateway", "--upstream", upstream.URL, "--", "cat"},
	} {
		s.Feed(value, args...).Refused(t, "another version", "pentect stop")
	}
	s.OK("stop")
	delivers(s, "TOKEN", value)
}

func TestClientOfAnotherVersionOrPastTheLimit(t *testing.T) {
	t.Parallel()
	s, value := harness.New(t), harness.Token()
	s.Set("TOKEN", value)
	for sent, cause := range map[string]string{
		string([]byte{wire.Version + 1, 0, 0, 0, 0, 0, 0, 0, 0, 0}):     "another version",
		string([]byte{wire.Version, 0, 0, 0, 0, 0, 255, 255, 255, 255}): "limit",
	} {
		conn, err := net.Dial("unix", shortSocketPath(s))
		harness.Check(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, sent)
		harness.Check(t, err)
		answer, _ := io.ReadAll(conn)
		harness.Contains(t, string(answer), cause)
	}
	delivers(s, "TOKEN", value)
}

// upstream is a provider that answers as the request's own text tells it to.
type upstream struct{ arrived, released chan struct{} }

func (u upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	says := func(word string) bool { return strings.Contains(string(body), "FAULT:"+word) }
	w.Header().Set("Content-Type", "application/json")
	switch {
	case says("hang"):
		u.arrived <- struct{}{}
		<-r.Context().Done()
		u.released <- struct{}{}
	case says("drop"):
		panic(http.ErrAbortHandler)
	case says("cut"):
		_, _ = io.WriteString(w, `{"content":[{"type":"tool_use","name":"Write","input":{"content":"half`)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	default:
		_, _ = io.WriteString(w, `{"content":[{"type":"text","text":"fine"}]}`)
	}
}

func TestUpstreamThatHangsOrBreaksOff(t *testing.T) {
	t.Parallel()
	s, value, _ := imported(t)
	u := upstream{make(chan struct{}, 2), make(chan struct{}, 2)}
	server := httptest.NewServer(u)
	t.Cleanup(server.Close)
	g := startGateway(s, server.URL)
	await := func(what string, event chan struct{}) {
		harness.Eventually(t, what, func() bool { return len(event) > 0 })
		<-event
	}
	hang := func() (cancel func()) {
		ctx, cancel := context.WithCancel(t.Context())
		go send(g.request(strings.NewReader(message("FAULT:hang " + value))).WithContext(ctx))
		await("the request to arrive", u.arrived)
		return cancel
	}

	cancel := hang()
	for fault, cause := range map[string]string{"drop": "no answer from", "cut": "cut short"} {
		answer := g.post(message("FAULT:"+fault+" "+value), http.StatusBadGateway)
		harness.Contains(t, answer, cause)
		harness.Lacks(t, answer, value, "half")
	}
	harness.Contains(t, g.post(message(value), http.StatusOK), "fine")
	delivers(s, "TOKEN", value)
	cancel()
	await("the cancelled request to end at the provider", u.released)

	defer hang()()
	g.stop()
	await("the request to end with the gateway", u.released)
}

// TestDamagedState gives each file of the fixture each kind of damage. A warning or a refusal
// must name the file, and the damaged bytes must be kept.
func TestDamagedState(t *testing.T) {
	t.Parallel()
	for kind, damage := range map[string]func(string) string{
		"emptied":   func(string) string { return "" },
		"cut short": func(content string) string { return content[:len(content)/2] },
		"of a later version": func(content string) string {
			return strings.NewReplacer("-v1", "-v9", `"version":1`, `"version":9`).Replace(content)
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := openFixture(t, releases(t)[0])
			spoil := func(pattern string) (path, damaged string) {
				path = s.HomeFile(pattern)
				return path, s.Read(s.Write(path, damage(s.Read(path))))
			}
			for _, name := range []string{"identity.key", "plugins.json"} {
				whole := s.Read(s.HomeFile("state/" + name))
				path, damaged := spoil("state/" + name)
				s.Feed(fixed("imported"), "mask").Refused(t, path, "delete it")
				harness.Equal(t, s.Read(path), damaged)
				s.OK("stop")
				s.Write(path, whole)
			}

			aside := map[string]string{}
			for _, pattern := range []string{"state/*.pointers", "state/*.traces", "state/*.restored"} {
				path, damaged := spoil(pattern)
				aside[path+".unreadable"] = damaged
			}
			s.Write("request", message("hello"))
			send := func() harness.Result {
				return s.Run("gateway", "--upstream", newProvider(t).URL, "--", "sh", "-c", post+"$ANTHROPIC_BASE_URL/v1/messages <request")
			}
			refused := send()
			harness.Contains(t, refused.Stdout, "old conversations")
			harness.Lacks(t, refused.Stdout, "done")
			harness.Check(t, os.Rename(s.HomeFile("state/*.traces.unreadable"), s.HomeFile("state/*.traces.unreadable")+".kept"))
			sent := send()
			harness.Contains(t, sent.OK(t), "done")
			for path, damaged := range aside {
				harness.Contains(t, refused.Stderr+sent.Stderr, path)
				kept := s.HomeFile("state/" + filepath.Base(path) + "*")
				harness.Equal(t, s.Read(kept), damaged)
				harness.Check(t, os.Remove(kept))
			}
			s.OK("import", "secrets.env")
			harness.Equal(t, delivers(s, "IMPORTED", fixed("imported")), "")
		})
	}
}
