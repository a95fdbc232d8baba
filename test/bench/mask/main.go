// Command mask measures `pentect mask` beside betterleaks, and how its time and memory grow.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pentect/test/bench/measure"
	"pentect/test/harness"
)

const (
	mb         = 1 << 20
	sourceSize = 50 * mb
)

type bench struct {
	*measure.Bench
	source []byte
	stored []string
	peer   time.Duration // what betterleaks takes for the source
}

func main() {
	measure.Main(func(m *measure.Bench) (err error) {
		b := &bench{Bench: m}
		if b.source, err = measure.GoSource(func(string) bool { return true }); err != nil {
			return err
		}
		if len(b.source) < sourceSize {
			return fmt.Errorf("the Go source tree has only %d bytes", len(b.source))
		}
		b.source = b.source[:sourceSize]
		if err := b.storeUpTo(1000); err != nil {
			return err
		}
		steps := map[string]func() error{"speed": b.speed, "kinds": b.kinds, "growth": b.growth, "crowd": b.crowd, "limits": b.limits}
		names := os.Args[1:]
		if len(names) == 0 {
			names = []string{"speed", "kinds", "growth", "crowd", "limits"}
		}
		for _, name := range names {
			if err := steps[name](); err != nil {
				return err
			}
		}
		return nil
	})
}

// speed reads from a file, as both programs do at their fastest.
func (b *bench) speed() error {
	path, err := b.file("source", b.source)
	if err != nil {
		return err
	}
	betterleaks := filepath.Join(harness.Tools(), "bin", "betterleaks")
	times, err := measure.Medians(5,
		b.reading(path, betterleaks, "stdin", "--no-banner", "--exit-code", "0"),
		b.reading(path, harness.Binary(), "mask"),
		b.reading(path, harness.Binary(), "exec", "--", "cat"))
	if err != nil {
		return err
	}
	b.peer = times[0]
	for i, command := range []string{"mask", "exec"} {
		b.AtLeast(command+" against betterleaks, 50 MB of Go source, 1,000 values", ratio(b.peer, times[i+1]), 10,
			fmt.Sprintf("%.0f MB/s and %.0f MB/s", rate(sourceSize, times[i+1]), rate(sourceSize, b.peer)))
	}
	return nil
}

// kinds compares the time for a byte of each input with that for a byte of Go source.
func (b *bench) kinds() error {
	for _, in := range b.inputs()[1:] {
		times, err := measure.Medians(3, b.masking(b.source, sourceSize), b.masking(in.unit, sourceSize))
		if err != nil {
			return err
		}
		what, detail := "time for "+in.name+", over Go source", fmt.Sprintf("%.0f MB/s", rate(sourceSize, times[1]))
		if in.target > 0 {
			b.AtMost(what, ratio(times[1], times[0]), in.target, detail)
		} else {
			b.Note(what, ratio(times[1], times[0]), detail)
		}
	}
	return nil
}

// limits fills a new session in each of two ways. The targets are a fifth of what 0.1.0 took,
// which was 15 s, and 16 s and 690 MB, on a machine on which betterleaks took 1.7 s.
func (b *bench) limits() error {
	for _, job := range []struct {
		what   string
		text   []byte
		args   []string
		target float64
		peakMB float64 // 0 for no target
	}{
		{"100,000 distinct findings", findings(), []string{"mask"}, 1.8, 0},
		{"importing a dotenv file of 16 MiB", largestDotenv(), []string{"import", "-"}, 1.9, 138},
	} {
		times, err := measure.Medians(3, b.emptySession, func() error { return run(b.Pentect(job.args...), bytes.NewReader(job.text)) })
		if err != nil {
			return err
		}
		peak, err := b.peakMB()
		if err != nil {
			return err
		}
		b.AtMost("time for "+job.what+", over betterleaks' for the Go source", ratio(times[1], b.peer), job.target,
			fmt.Sprintf("%.1f s and %.0f MB", times[1].Seconds(), peak))
		if job.peakMB > 0 {
			b.AtMost("broker's peak MB for "+job.what, peak, job.peakMB, "")
		}
	}
	// What the import has put off.
	times, err := measure.Medians(1, func() error { return run(b.Pentect("exec", "T=$PENTECT_KEY_0 /bin/true"), nil) })
	if err == nil {
		b.Note("seconds for the first check of a command's arguments after it", times[0].Seconds(), "")
	}
	return err
}

func (b *bench) emptySession() error {
	if err := run(b.Pentect("stop"), nil); err != nil {
		return err
	}
	return os.RemoveAll(b.Home)
}

// growth masks a tenth of each input and then all of it.
func (b *bench) growth() error {
	for _, in := range b.inputs() {
		times, err := measure.Medians(3, b.masking(in.unit, in.size/10), b.masking(in.unit, in.size))
		if err != nil {
			return err
		}
		b.AtMost(fmt.Sprintf("time for %d MB over a tenth, %s", in.size/mb, in.name), ratio(times[1], times[0]), 13,
			fmt.Sprintf("%.0f MB/s", rate(in.size, times[1])))
	}
	peak, err := b.peakMB()
	if err == nil {
		b.AtMost("broker's peak MB after all of these", peak, 64, "")
	}
	return err
}

// crowd masks the same text with ten times the values.
func (b *bench) crowd() error {
	few, err := measure.Medians(5, b.masking(b.source, sourceSize))
	if err != nil {
		return err
	}
	if err := b.storeUpTo(10_000); err != nil {
		return err
	}
	before, err := b.peakMB()
	if err != nil {
		return err
	}
	many, err := measure.Medians(5, b.masking(b.source, sourceSize))
	if err != nil {
		return err
	}
	b.AtMost("time with 10,000 values over 1,000", ratio(many[0], few[0]), 2, fmt.Sprintf("%.0f MB/s", rate(sourceSize, many[0])))
	after, err := b.peakMB()
	if err == nil {
		b.AtMost("MB that masking adds to the broker's peak with 10,000 values", after-before, 16, fmt.Sprintf("%.0f MB in all", after))
	}
	return err
}

func (b *bench) peakMB() (float64, error) {
	pid, err := b.BrokerPID()
	if err != nil {
		return 0, err
	}
	return measure.PeakMB(pid)
}

func (b *bench) storeUpTo(count int) error {
	var env bytes.Buffer
	for len(b.stored) < count {
		b.stored = append(b.stored, harness.Token())
		fmt.Fprintf(&env, "TOKEN_%d=%s\n", len(b.stored), b.stored[len(b.stored)-1])
	}
	path, err := b.file(fmt.Sprint(count, ".env"), env.Bytes())
	if err != nil {
		return err
	}
	return run(b.Pentect("import", path), nil)
}

func (b *bench) file(name string, content []byte) (path string, err error) {
	path = filepath.Join(b.Dir, name)
	return path, os.WriteFile(path, content, 0o600)
}

// reading returns a job that runs a program with a file for its stdin and a pipe for its stdout.
func (b *bench) reading(path, program string, args ...string) func() error {
	return func() error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		cmd := b.Command(program, args...)
		cmd.Stdout = io.Discard
		return run(cmd, file)
	}
}

// masking returns a job that pipes size bytes of repeated unit through the masker.
func (b *bench) masking(unit []byte, size int) func() error {
	return func() error { return run(b.Pentect("mask"), io.LimitReader(&repeater{unit: unit}, int64(size))) }
}

func run(cmd *exec.Cmd, input io.Reader) error {
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = input, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return nil
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func rate(size int, d time.Duration) float64 { return float64(size) / mb / d.Seconds() }
