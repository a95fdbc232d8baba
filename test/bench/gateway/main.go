// Gateway measures the time and memory of requests through `pentect gateway`, beside a plain reverse proxy.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"pentect/test/bench/measure"
	"pentect/test/harness"
)

const (
	megabyte = 1_000_000
	rounds   = 101
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == "proxy" {
		servePlainProxy(os.Args[2])
		return
	}
	measure.Main(run)
}

// servePlainProxy is the baseline. Like the gateway it is a process of its own, which prints its address and ends with its stdin.
func servePlainProxy(upstream string) {
	target, _ := url.Parse(upstream)
	fmt.Println(httptest.NewServer(httputil.NewSingleHostReverseProxy(target)).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func run(b *measure.Bench) error {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"message","content":[{"type":"text","text":"done"}]}`)
	}))
	defer provider.Close()
	var dotenv strings.Builder
	token := ""
	for i := range 20 {
		token = harness.Token()
		fmt.Fprintf(&dotenv, "TOKEN_%d=%s\n", i, token)
	}
	if err := os.WriteFile(b.Dir+"/.env", []byte(dotenv.String()), 0o600); err != nil {
		return err
	}
	author, err := newAuthor(token)
	if err != nil {
		return err
	}
	gateway := func() *exec.Cmd {
		return b.Pentect("gateway", "--upstream", provider.URL, "--", "sh", "-c", `echo "$ANTHROPIC_BASE_URL"; exec cat`)
	}
	if err := measureTime(b, author, gateway(), provider.URL); err != nil {
		return err
	}
	for _, c := range []struct {
		what string
		body []byte
	}{{"many turns", request(author.turns(50*megabyte, resultSize))}, {"one turn", request(author.turns(1, 50*megabyte))}} {
		if err := measureMemory(b, gateway(), c.what, c.body); err != nil {
			return err
		}
	}
	return nil
}

func measureTime(b *measure.Bench, author *author, command *exec.Cmd, provider string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	plain, err := start(b.Command(self, "proxy", provider))
	if err != nil {
		return err
	}
	defer plain.stop()
	gateway, err := start(command)
	if err != nil {
		return err
	}
	defer gateway.stop()

	var fresh, grown [][]byte
	history := author.turns(megabyte, resultSize)
	for range rounds {
		fresh = append(fresh, request(author.turns(megabyte, resultSize)))
		grown = append(grown, request(history, author.turns(1, resultSize)))
	}
	if err := gateway.post(request(history)); err != nil {
		return err
	}
	for _, c := range []struct {
		what   string
		bodies [][]byte
		target float64
	}{{"a new 1 MB request", fresh, 10}, {"a 1 MB request whose last turn is new", grown, 4}} {
		times, err := measure.Medians(rounds, plain.poster(c.bodies), gateway.poster(c.bodies))
		if err != nil {
			return err
		}
		b.AtMost(c.what+", times a plain proxy", float64(times[1])/float64(times[0]), c.target,
			fmt.Sprintf("%v, plain proxy %v", times[1].Round(time.Microsecond), times[0].Round(time.Microsecond)))
	}
	return nil
}

// measureMemory adds up the peaks of a new gateway and a new broker.
func measureMemory(b *measure.Bench, command *exec.Cmd, what string, body []byte) error {
	if err := b.Pentect("stop").Run(); err != nil {
		return err
	}
	gateway, err := start(command)
	if err != nil {
		return err
	}
	defer gateway.stop()
	if err := gateway.post(body); err != nil {
		return err
	}
	own, err := measure.PeakMB(command.Process.Pid)
	if err != nil {
		return err
	}
	pid, err := b.BrokerPID()
	if err != nil {
		return err
	}
	broker, err := measure.PeakMB(pid)
	if err == nil {
		b.AtMost("memory for 50 MB in "+what+", times its size", (own+broker)*megabyte/float64(len(body)), 5,
			fmt.Sprintf("gateway %.0f MB, broker %.0f MB", own, broker))
	}
	return err
}

type proxy struct {
	url  string
	stop func()
}

func start(cmd *exec.Cmd) (*proxy, error) {
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	address, err := bufio.NewReader(stdout).ReadString('\n')
	return &proxy{strings.TrimSpace(address) + "/v1/messages", func() { _, _ = stdin.Close(), cmd.Wait() }}, err
}

func (p *proxy) post(body []byte) error {
	response, err := http.Post(p.url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d: %s", response.StatusCode, answer)
	}
	return err
}

// poster returns a job that posts the next of the bodies.
func (p *proxy) poster(bodies [][]byte) func() error {
	return func() error {
		body := bodies[0]
		bodies = bodies[1:]
		return p.post(body)
	}
}
