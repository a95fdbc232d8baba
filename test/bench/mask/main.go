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
		if err := b.speed(); err != nil {
			return err
		}
		if err := b.growth(); err != nil {
			return err
		}
		return b.crowd()
	})
}

// speed reads from a file, as both programs do at their fastest.
func (b *bench) speed() error {
	path := filepath.Join(b.Dir, "source")
	if err := os.WriteFile(path, b.source, 0o600); err != nil {
		return err
	}
	reading := func(command func() *exec.Cmd) func() error {
		return func() error {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return run(command(), file)
		}
	}
	times, err := measure.Medians(5,
		reading(func() *exec.Cmd { return b.Pentect("mask") }),
		reading(func() *exec.Cmd {
			return b.Command(filepath.Join(harness.Tools(), "bin", "betterleaks"), "stdin", "--no-banner", "--exit-code", "0")
		}))
	if err != nil {
		return err
	}
	b.AtLeast("speed against betterleaks, 50 MB of Go source, 1,000 values", ratio(times[1], times[0]), 6,
		fmt.Sprintf("%.0f MB/s and %.0f MB/s", rate(sourceSize, times[0]), rate(sourceSize, times[1])))
	return nil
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
	path := filepath.Join(b.Dir, fmt.Sprint(count, ".env"))
	if err := os.WriteFile(path, env.Bytes(), 0o600); err != nil {
		return err
	}
	return run(b.Pentect("import", path), nil)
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
