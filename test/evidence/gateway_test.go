//go:build linux

package evidence_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"pentect/test/harness"
	"pentect/test/provider"
)

func newProvider(t *testing.T) *provider.Server {
	p := provider.Start()
	t.Cleanup(p.Close)
	return p
}

// message is a request of the Messages API in which the user says text.
func message(text string) string { return messageOf(provider.Quote(text)) }

func messageOf(content string) string {
	return `{"tools":[{"name":"Write"}],"messages":[{"role":"user","content":` + content + `}]}`
}

// gateway is a running `pentect gateway` whose client is the test.
type gateway struct {
	t   *testing.T
	url string
	pid int
	// stop ends the gateway's program, and requires that the gateway follows.
	stop func()
}

func startGateway(s *harness.Sandbox, upstream string) *gateway {
	s.T.Helper()
	cmd := s.Command(harness.Binary(), "gateway", "--upstream", upstream, "--", "sh", "-c", `echo "$ANTHROPIC_BASE_URL"; cat`)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	harness.Check(s.T, err)
	stdout, err := cmd.StdoutPipe()
	harness.Check(s.T, err)
	harness.Check(s.T, cmd.Start())
	stop := func() {
		if stdin.Close(); cmd.ProcessState == nil && cmd.Wait() != nil {
			s.T.Fatalf("the gateway ended with %v: %s", cmd.ProcessState, &stderr)
		}
	}
	s.T.Cleanup(stop)
	url, err := bufio.NewReader(stdout).ReadString('\n')
	harness.Check(s.T, err)
	return &gateway{s.T, strings.TrimSpace(url) + "/v1/messages", cmd.Process.Pid, stop}
}

func (g *gateway) request(body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(g.t.Context(), http.MethodPost, g.url, body)
	harness.Check(g.t, err)
	request.Header.Set("Content-Type", "application/json")
	return request
}

// reply is as much of a response as arrived.
type reply struct {
	status int
	body   string
	err    error
}

func send(request *http.Request) reply {
	client := http.Client{Timeout: harness.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, string(body), err}
}

// post requires a whole response with the given status, and returns its body.
func (g *gateway) post(body string, status int) string {
	g.t.Helper()
	r := send(g.request(strings.NewReader(body)))
	if r.err != nil || r.status != status {
		g.t.Fatalf("want status %d, got %+v", status, r)
	}
	return r.body
}
