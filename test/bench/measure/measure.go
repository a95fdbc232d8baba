// Package measure holds what the benchmarks share: a throw-away session, timing, and the report.
package measure

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"pentect/test/harness"
)

// Bench is one run of a benchmark program.
type Bench struct {
	// Dir is a scratch folder and the working folder of every command. Home is PENTECT_HOME.
	Dir, Home string
	missed    bool
}

// Main runs a benchmark and exits with 1 if it failed or missed a target.
func Main(run func(b *Bench) error) {
	b := new(Bench)
	if err := b.run(run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if b.missed {
		os.Exit(1)
	}
}

func (b *Bench) run(run func(b *Bench) error) error {
	cleanup, err := harness.Build()
	if err != nil {
		return err
	}
	defer cleanup()
	if b.Dir, err = os.MkdirTemp("", "pentect-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.Dir)
	b.Home = filepath.Join(b.Dir, "home")
	defer func() { _ = b.Pentect("stop").Run() }()
	return run(b)
}

// Command prepares a program in the benchmark's session.
func (b *Bench) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = b.Dir
	cmd.Env = []string{"PATH=" + harness.Path(), "HOME=" + b.Dir, "PENTECT_HOME=" + b.Home}
	return cmd
}

// Pentect prepares the binary under test.
func (b *Bench) Pentect(args ...string) *exec.Cmd { return b.Command(harness.Binary(), args...) }

// Medians runs the jobs in turn, rounds times over, so that all meet the same noise, and returns each one's median time.
func Medians(rounds int, jobs ...func() error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(jobs))
	for range rounds {
		for i, job := range jobs {
			start := time.Now()
			if err := job(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(jobs))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians, nil
}

// AtMost reports a figure whose target is an upper bound. detail gives the raw measurements.
func (b *Bench) AtMost(what string, got, target float64, detail string) {
	b.report(what, got, "at most", target, got <= target, detail)
}

// AtLeast reports a figure whose target is a lower bound.
func (b *Bench) AtLeast(what string, got, target float64, detail string) {
	b.report(what, got, "at least", target, got >= target, detail)
}

// Note reports a figure that has no target.
func (b *Bench) Note(what string, got float64, detail string) {
	fmt.Printf("%-6s %s: %.2f  %s\n", "", what, got, detail)
}

func (b *Bench) report(what string, got float64, bound string, target float64, met bool, detail string) {
	verdict := "ok"
	if !met {
		verdict, b.missed = "MISSED", true
	}
	fmt.Printf("%-6s %s: %.2f (%s %g)  %s\n", verdict, what, got, bound, target, detail)
}
