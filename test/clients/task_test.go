//go:build unix

package clients

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

// api echoes the Authorization header, as a careless service does, and keeps it.
type api struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func startAPI(t *testing.T) *api {
	a := new(api)
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.seen = append(a.seen, r.Header.Get("Authorization"))
		fmt.Fprintf(w, "welcome, %s\n", r.Header.Get("Authorization"))
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *api) curl(handle string) string {
	return `curl -sS -H "Authorization: Bearer ` + handle + `" ` + a.URL
}

func (a *api) got() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(a.seen, ", ")
}

func TestWholeTask(t *testing.T) {
	forEach(t, append(slices.Clone(realClients), driver.CodexWithPlainTools()), func(t *testing.T, u *user) {
		// A random ending would now and then read as a word, and a greeting of three words is a plain setting.
		const odd = "lantern otter x7Kq2Zm9Q"
		pasted, token := "apify_api_"+harness.Token()+"x", harness.Token()
		dotenv := "API_TOKEN=" + token + "\nMODE=1\nGREETING='" + odd + "'\n"
		path := u.Write(".env", dotenv)
		notes := u.Write("settings.txt", "TODO\n")
		service := startAPI(t)
		// Codex's sandbox has no network, so its user allows curl, as they would without Pentect.
		u.Write(u.home(".codex/rules/default.rules"), `prefix_rule(pattern=["curl"], decision="allow")`)

		read, edit := u.Client.Read(path), u.Edit
		if u.Name == "gemini" { // its file tools refuse .env
			read = u.Shell("cat .env")
			edit = func(_, _, lines string) provider.Call {
				return u.Shell("grep GREETING .env > rest; cat - rest > .env <<'EOF'\n" + lines + "\nEOF")
			}
		}
		var handle string
		callAPI := func(r provider.Request) provider.Reply {
			handle = handleAfter(r.Text, "API_TOKEN=")
			return provider.Do(u.Shell(service.curl(handle)))(r)
		}
		u.provider.Script(provider.Do(read), callAPI,
			func(r provider.Request) provider.Reply {
				return provider.Do(u.Shell(service.curl(handleAfter(r.Text, "my token is "))))(r)
			},
			func(r provider.Request) provider.Reply {
				return provider.Do(edit(path, "API_TOKEN="+handle+"\nMODE=1", "API_TOKEN="+handle+"\nMODE=2"))(r)
			},
			func(r provider.Request) provider.Reply { return provider.Do(u.Edit(notes, "TODO", "use "+handle))(r) },
			func(provider.Request) provider.Reply { return provider.Reply{Text: "finished with " + handle} })
		first := u.launch(u.Start, []string{"my token is " + pasted + " so call the API"}, u.Trusting)
		turns := u.provider.Turns()
		if len(turns) != 6 {
			t.Fatalf("the task took %d turns\n%s%s", len(turns), first.Stdout, first.Stderr)
		}
		harness.Contains(t, turns[2].Result, "welcome, Bearer "+handle)
		harness.Contains(t, first.Stdout, "finished with "+handle)
		if got, want := u.Sandbox.Read(".env"), strings.Replace(dotenv, "MODE=1", "MODE=2", 1); got != want {
			t.Errorf(".env holds %q after an edit that said:\n%s", got, turns[4].Result)
		}

		harness.Equal(t, u.Sandbox.Read(notes), "use "+token+"\n")

		u.OK("stop")
		var asked collection
		if u.MCP != nil {
			asked = u.collect()
		}
		u.provider.Script(append([]provider.Step{callAPI}, asked.steps...)...)
		second := u.launch(u.Resume, []string{"once more"}, u.Trusting, asked.flags)
		if u.MCP != nil {
			asked.check(t, u, second)
		}
		harness.Contains(t, u.provider.Turns()[6].Text, "so call the API", "MODE=2", "once more")

		harness.Equal(t, service.got(), "Bearer "+token+", Bearer "+pasted+", Bearer "+token)
		u.neverSent(pasted, token, odd)
		harness.Lacks(t, first.Stdout+first.Stderr+second.Stdout+second.Stderr, pasted, token, odd)
		harness.Equal(t, len(harness.FilesHolding(t, u.Home, token)), 0)
		left, _ := filepath.Glob(filepath.Join(u.Home, "run", "launch-*"))
		harness.Equal(t, len(left), 0)
		harness.Equal(t, slices.ContainsFunc(turns, func(r provider.Request) bool { return !strings.Contains(fmt.Sprint(r.Header), driver.Key) }), false)
	})
}
