//go:build unix

package ask_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pentect/project/ask"
	"pentect/project/ask/asktest"
	"pentect/test/harness"
)

type execResult struct {
	Status         int
	Stdout, Stderr string
	TimedOut       bool `json:"timed_out"`
	Truncated      bool
}

func (h *host) exec(command string) execResult {
	h.s.T.Helper()
	return call[execResult](h, "exec", map[string]any{"command": command})
}

func inBothProtocols(t *testing.T, test func(t *testing.T, protocol string)) {
	t.Parallel()
	for _, protocol := range []string{olderProtocol, newerProtocol} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

func answering(action string, shown chan<- *mcp.ElicitParams) func(context.Context, *mcp.ElicitParams) (string, error) {
	return func(_ context.Context, dialog *mcp.ElicitParams) (string, error) {
		shown <- dialog
		return action, nil
	}
}

func TestTheHostsDialogComesFirst(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol string) {
		s, token, shown := harness.New(t), harness.Token(), make(chan *mcp.ElicitParams, 1)
		links := fakeBrowser(s)
		h := connect(s, hostOptions{protocol: protocol, dialog: answering("accept", shown)})
		harness.Equal(t, h.session.InitializeResult().ProtocolVersion, protocol)
		first := h.collect(oneSecret("API_TOKEN"))
		harness.Equal(t, first.Status, ask.Awaiting)
		dialog := <-shown
		harness.Contains(t, dialog.Message, "API_TOKEN", first.Code)

		harness.Check(t, asktest.Submit(dialog.URL, map[string]string{"API_TOKEN": token}))
		result := h.await(first)
		harness.Equal(t, result.Status, ask.Written)
		handle := result.Secrets[0].Handle
		harness.Contains(t, h.text("list_bindings", nil, false), "$PENTECT_API_TOKEN", handle)
		command := fmt.Sprintf(`test "$(printf %%s "%s" | sha256sum)" = '%s  -' && echo "%s"`, result.Secrets[0].Binding, harness.Digest(token), handle)
		harness.Equal(t, h.exec(command).Stdout, handle+"\n")

		harness.Lacks(t, h.told(), token, "http")
		harness.Equal(t, s.Exists(links), false)
		harness.Equal(t, len(harness.FilesHolding(t, s.Root, token)), 0)
	})
}

func TestTheBrowserComesSecond(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol string) {
		shown := make(chan *mcp.ElicitParams, 3)
		for _, o := range []hostOptions{{}, {dialog: answering("accept", shown), formsOnly: true}, {dialog: answering("cancel", shown)}} {
			s := harness.New(t)
			links := fakeBrowser(s)
			o.protocol = protocol
			h := connect(s, o)
			first := h.collect(oneSecret("KEY"))
			harness.Check(t, asktest.Submit(waitForLink(s, links), map[string]string{"KEY": password}))
			harness.Equal(t, h.await(first).Status, ask.Written)
			harness.Lacks(t, h.told(), "http")
		}
		harness.Equal(t, len(shown), 1)
	})
}

func TestTheAgentGetsTheLinkLast(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	s.Env = append(s.Env, "BROWSER=false")
	s.Write(".env", "PORT=3000\nOLD="+harness.Token()+"\n")
	broken := func(context.Context, *mcp.ElicitParams) (string, error) { return "", errors.New("no window") }
	h := connect(s, hostOptions{protocol: olderProtocol, dialog: broken})
	args := oneSecret("KEY")
	args["sink"] = map[string]any{"kind": "dotenv", "path": ".env"}
	first := h.collect(args)
	link := h.link(first)
	harness.Contains(t, h.told(), "dialog failed", "no browser could be opened")
	harness.Equal(t, s.Feed(h.told(), "mask").OK(t), h.told()) // or a gateway would garble the link

	harness.Check(t, asktest.Submit(link, map[string]string{"KEY": password}))
	result := h.await(first)
	harness.Equal(t, fmt.Sprint(result.Status, result.Keys, result.URL), "written[PORT OLD KEY]")
}

func TestDecliningTheDialogEndsTheRequest(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol string) {
		s := harness.New(t)
		links := fakeBrowser(s)
		h := connect(s, hostOptions{protocol: protocol, dialog: answering("decline", make(chan *mcp.ElicitParams, 1))})
		result := h.await(h.collect(oneSecret("KEY")))
		harness.Equal(t, fmt.Sprint(result.Status, " ", result.Cause), "expired declined")
		harness.Equal(t, s.Exists(links), false)
	})
}

func TestWaitingSurvivesAShortToolTimeout(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol string) {
		s, shown := harness.New(t), make(chan *mcp.ElicitParams, 1)
		fakeBrowser(s)
		impatient, giveUp := context.WithCancel(t.Context())
		h := connect(s, hostOptions{protocol: protocol, dialog: func(ctx context.Context, dialog *mcp.ElicitParams) (string, error) {
			shown <- dialog
			giveUp()
			<-ctx.Done()
			return "", ctx.Err()
		}})
		_, _ = h.try(impatient, "collect_secret", oneSecret("KEY"))
		dialog := <-shown
		again := h.collect(oneSecret("KEY"))
		harness.Contains(t, dialog.Message, again.Code)

		impatient, giveUp = context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer giveUp()
		if _, err := h.try(impatient, "await_secret", map[string]any{"request_id": again.RequestID}); err == nil {
			t.Error("await_secret did not wait")
		}
		harness.Check(t, asktest.Submit(dialog.URL, map[string]string{"KEY": password}))
		harness.Equal(t, h.await(again).Status, ask.Written)
		harness.Equal(t, h.await(again).Status, ask.Written)
	})
}

func TestCancelling(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	s.Env = append(s.Env, "BROWSER=false")
	h := connect(s, hostOptions{})
	first := h.collect(oneSecret("KEY"))
	page, err := asktest.Load(h.link(first))
	harness.Check(t, err)
	harness.Equal(t, page.Asker, "test-host")

	harness.Equal(t, call[requestResult](h, "cancel_secret", map[string]any{"request_id": first.RequestID}).Cause, ask.Cancelled)
	reply, err := page.Send(page.Answer(map[string]string{"KEY": password}))
	harness.Check(t, err)
	harness.Equal(t, reply.HTTPStatus, 410)
	harness.Equal(t, h.collect(oneSecret("KEY")).Status, ask.Awaiting)
	harness.Contains(t, h.text("await_secret", map[string]any{"request_id": "other"}, true), "no request", "collect_secret again")
}

func TestBadCallsAreToolErrors(t *testing.T) {
	t.Parallel()
	h := connect(harness.New(t), hostOptions{})
	outside := oneSecret("KEY")
	outside["sink"] = map[string]any{"kind": "file", "path": "../key"}
	harness.Contains(t, h.text("collect_secret", outside, true), "outside the project", "name a file inside")
	harness.Contains(t, h.text("collect_secret", map[string]any{"reason": "", "secrets": []any{}}, true), "secrets")
	harness.Contains(t, h.text("exec", map[string]any{"command": " "}, true), "empty")
	harness.Equal(t, h.text("list_bindings", nil, false), `{"bindings":[]}`)
}

func TestExec(t *testing.T) {
	t.Parallel()
	s, token := harness.New(t), harness.Token()
	handle := s.Set("KEY", token)
	project := s.Dir
	s.Dir = s.Tmp
	h := connect(s, hostOptions{args: []string{"--project", project}})
	s.Dir = project

	harness.Equal(t, h.exec(`cat; pwd; echo "$PENTECT_KEY" >&2; exit 7`), execResult{Status: 7, Stdout: project + "\n", Stderr: handle + "\n"})
	harness.Equal(t, h.exec("--help").Status, 127)
	for _, refused := range []string{`echo "$PENTECT_MISSING"`, "pentect exec --raw-stdout --secret-stdin KEY -- cat"} {
		harness.Equal(t, h.exec(refused).Status, 125)
	}

	const daemon = `(until [ -e go ]; do sleep 0.05; done; for i in 1 2 3; do echo late; sleep 0.1; done; touch survived) & echo up`
	harness.Equal(t, h.exec(daemon), execResult{Stdout: "up\n"})
	s.Write("go", "")
	harness.Eventually(t, "the daemon to get past its output", func() bool { return s.Exists("survived") })

	long := h.exec("seq 100000")
	if !long.Truncated || len(long.Stdout) > 33<<10 || !strings.HasPrefix(long.Stdout, "1\n2\n") || !strings.HasSuffix(long.Stdout, "\n100000\n") {
		t.Errorf("got %d bytes, truncated: %v", len(long.Stdout), long.Truncated)
	}
	slow := call[execResult](h, "exec", map[string]any{"command": "sleep 600", "timeout_seconds": 1})
	harness.Equal(t, slow.TimedOut, true)
	harness.Lacks(t, h.told(), token)
}

// The command ends only once the host has heard of its progress.
func TestExecReportsProgress(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol string) {
		s := harness.New(t)
		h := connect(s, hostOptions{protocol: protocol, progress: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.ProgressToken == "slow" && r.Params.Progress > 0 {
				s.Write("heard", "")
			}
		}})
		params := &mcp.CallToolParams{Name: "exec", Arguments: map[string]string{"command": "until [ -e heard ]; do sleep 0.2; done; echo ended"}}
		params.SetProgressToken("slow")
		result, err := h.session.CallTool(t.Context(), params)
		harness.Check(t, err)
		harness.Contains(t, result.Content[0].(*mcp.TextContent).Text, `"stdout":"ended`)
	})
}

func TestExecLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	const start = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"exec","arguments":{"command":"(trap '' TERM; exec sleep 600) & echo $! >new; mv new pid; wait"}}}
`
	for name, end := range map[string]func(*exec.Cmd, io.WriteCloser) error{
		"the call is cancelled": func(_ *exec.Cmd, stdin io.WriteCloser) error {
			_, err := io.WriteString(stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`+"\n")
			return err
		},
		"the host leaves":          func(_ *exec.Cmd, stdin io.WriteCloser) error { return stdin.Close() },
		"the server is terminated": func(server *exec.Cmd, _ io.WriteCloser) error { return server.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.New(t)
			server := s.Command(harness.Binary(), "mcp")
			stdin, err := server.StdinPipe()
			harness.Check(t, errors.Join(err, server.Start()))
			_, err = io.WriteString(stdin, start)
			harness.Check(t, err)
			harness.Eventually(t, "the command to start", func() bool { return s.Exists("pid") })
			harness.Check(t, end(server, stdin))
			requireGone(t, s.Read("pid"))
			_ = stdin.Close()
			harness.Check(t, server.Wait())
		})
	}
}

func TestTheServerEndsWithItsHost(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	note := fakeCloudflared(s)
	s.Config(tunnelOn)
	s.Env = append(s.Env, "BROWSER=false")
	h := connect(s, hostOptions{})
	harness.Contains(t, h.link(h.collect(oneSecret("KEY"))), "https://"+tunnelHost)
	harness.Check(t, h.session.Close())
	requireGone(t, strings.Fields(s.Read(note))[0])
}

func TestTheManualsExample(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/reference/ask.md")
	harness.Check(t, err)
	_, example, _ := strings.Cut(string(manual), "### `collect_secret`\n\n```json")
	var args map[string]any
	harness.Check(t, json.NewDecoder(strings.NewReader(example)).Decode(&args))

	s := harness.New(t)
	s.Env = append(s.Env, "BROWSER=false")
	h := connect(s, hostOptions{})
	first := h.collect(args)
	harness.Check(t, asktest.Submit(h.link(first), map[string]string{"STRIPE_SECRET_KEY": password, "DATABASE_URL": "postgres://db"}))
	harness.Equal(t, fmt.Sprint(h.await(first).Keys), "[STRIPE_SECRET_KEY DATABASE_URL SESSION_SECRET]")
	generated := strings.Split(s.Read(".env"), "'")[5]
	harness.Equal(t, len(generated), 43)
	holds(s, "SESSION_SECRET", generated)
	harness.Lacks(t, h.told(), generated)
}
