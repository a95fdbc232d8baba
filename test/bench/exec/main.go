// Exec measures what the wrapper adds to a command, in time and in memory.
package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pentect/test/bench/measure"
	"pentect/test/harness"
)

const (
	rounds     = 400
	coldRounds = 60
)

func main() {
	measure.Main(func(b *measure.Bench) error {
		defer func() { _ = b.Pentect("--session", "full", "stop").Run() }()
		if err := startUp(b); err != nil {
			return err
		}
		return memory(b)
	})
}

func startUp(b *measure.Bench) error {
	barePath := filepath.Join(b.Dir, "bare")
	build := exec.Command("go", "build", "-o", barePath, "pentect/test/bench/exec/bare")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	for session, count := range map[string]int{"": 1, "full": 10_000} {
		if err := importValues(b, session, count); err != nil {
			return err
		}
	}
	// Output goes to pipes, as it does for an agent or a CI job; /dev/null would need no masking.
	piped := func(cmd *exec.Cmd) error {
		cmd.Stdout, cmd.Stderr = new(strings.Builder), new(strings.Builder)
		return cmd.Run()
	}
	bare := func() error { return piped(b.Command(barePath, "true")) }
	wrapped := func(session string) func() error {
		return func() error { return piped(b.Pentect("--session="+session, "exec", "--env", "KEY_0", "--", "true")) }
	}
	printing := func() error { return piped(b.Pentect("exec", "--env", "KEY_0", "--", "printenv", "KEY_0")) }

	warm, err := measure.Medians(rounds, bare, wrapped(""), wrapped("full"), printing)
	if err != nil {
		return err
	}
	b.AtMost("exec, times the bare program", ratio(warm[1], warm[0]), 2.2, fmt.Sprint(warm[1], " against ", warm[0]))
	b.AtMost("with 10,000 values, times with one", ratio(warm[2], warm[1]), 1.2, fmt.Sprint(warm[2], " against ", warm[1]))
	b.Note("a command that prints its value, times the bare program", ratio(warm[3], warm[0]), fmt.Sprint(warm[3]))

	numbers := []string{"true"}
	for i := range 10_000 {
		numbers = append(numbers, strconv.Itoa(i+1))
	}
	gitVersion := []string{"git", "version"} // a program of the table, which ignores its operands
	// Each of these is a link to true.
	truePath, err := exec.LookPath("true")
	if err != nil {
		return err
	}
	byName := func(program string, args ...string) []string {
		return slices.Concat([]string{filepath.Join(b.Dir, program)}, args, numbers[1:])
	}
	for _, program := range []string{"node", "docker", "xargs"} {
		if err := os.Symlink(truePath, filepath.Join(b.Dir, program)); err != nil {
			return err
		}
	}
	node, docker, xargs := byName("node"), byName("docker", "run", "image"), byName("xargs", "echo")
	// The first text runs without a shell, and the second needs one.
	const text, redirected = "T=$PENTECT_KEY_0 /bin/true", "T=$PENTECT_KEY_0 /bin/true 2>&1"
	for _, c := range []struct {
		what          string
		bare, wrapped []string
		target        float64
	}{
		{"with 10,000 arguments", numbers, append([]string{"exec", "--"}, numbers...), 3},
		{"the same by the program's path", slices.Concat([]string{"/bin/true"}, numbers[1:]), slices.Concat([]string{"exec", "--", "/bin/true"}, numbers[1:]), 3},
		{"the same for git", slices.Concat(gitVersion, numbers[1:]), slices.Concat([]string{"exec", "--"}, gitVersion, numbers[1:]), 3},
		{"the same for node", node, append([]string{"exec", "--"}, node...), 3},
		{"the same for docker run", docker, append([]string{"exec", "--"}, docker...), 3},
		{"the same for xargs", xargs, append([]string{"exec", "--"}, xargs...), 3},
		{"shell text with a reference", []string{"bash", "-c", text}, []string{"exec", text}, 2.5},
		{"the same with a redirection", []string{"bash", "-c", redirected}, []string{"exec", redirected}, 0},
	} {
		times, err := measure.Medians(rounds/4,
			func() error { return piped(b.Command(barePath, c.bare...)) },
			func() error { return piped(b.Pentect(c.wrapped...)) })
		if err != nil {
			return err
		}
		what, detail := c.what+", times the bare program", fmt.Sprint(times[1], " against ", times[0])
		if c.target > 0 {
			b.AtMost(what, ratio(times[1], times[0]), c.target, detail)
		} else {
			b.Note(what, ratio(times[1], times[0]), detail)
		}
	}

	cold, err := measure.Medians(coldRounds, func() error { return b.Pentect("stop").Run() }, bare, wrapped(""))
	if err != nil {
		return err
	}
	b.AtMost("cold start, times the bare program", ratio(cold[2], cold[1]), 10, fmt.Sprint(cold[2], " against ", cold[1]))
	return nil
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func importValues(b *measure.Bench, session string, count int) error {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "KEY_%d=%s\n", i, harness.Token())
	}
	path := filepath.Join(b.Dir, session+".env")
	if err := os.WriteFile(path, []byte(lines.String()), 0o600); err != nil {
		return err
	}
	return b.Pentect("--session="+session, "import", path).Run()
}

func memory(b *measure.Bench) error {
	const size = 1_000_000_000
	cmd := b.Pentect("exec", "--", "sh", "-c", fmt.Sprintf(`yes 'GET /index.html 200 took 13 ms, cache hit' | head -c %d; echo; cat`, size))
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { stdin.Close(); _ = cmd.Wait() }()
	if _, err := bufio.NewReaderSize(stdout, 1<<20).Discard(size); err != nil {
		return err
	}
	speed := fmt.Sprintf("at %.0f MB/s", size/1e6/time.Since(start).Seconds())
	broker, err := b.BrokerPID()
	if err != nil {
		return err
	}
	for _, process := range []struct {
		name string
		pid  int
	}{{"wrapper", cmd.Process.Pid}, {"broker", broker}} {
		peak, err := measure.PeakMB(process.pid)
		if err != nil {
			return err
		}
		b.AtMost("MB resident in the "+process.name+" for 1 GB of output", peak, 64, speed)
	}
	return nil
}
