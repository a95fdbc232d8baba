// Command detect measures the detectors alone: what they find beside betterleaks, their speed, and how their time grows.
package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"pentect/broker/detect"
	"pentect/test/bench/measure"
	"pentect/test/harness"
)

const (
	mb        = 1_000_000
	writeSize = 64 << 10
)

type bench struct {
	*measure.Bench
	detector *detect.Detector
}

func main() {
	measure.Main(func(m *measure.Bench) error {
		b := bench{Bench: m}
		b.detector, _ = detect.New(detect.Options{})
		for _, step := range []func() error{b.detection, b.ordinaryText, b.growth} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b bench) peer(args ...string) *exec.Cmd {
	return b.Command(filepath.Join(harness.Tools(), "bin", "betterleaks"), append(args, "--no-banner", "--exit-code", "0")...)
}

// stream scans text as the masker would, and returns the number of findings and the most that was held back.
func (b bench) stream(text []byte, size int) (findings, held int) {
	scanner := b.detector.NewScanner(detect.Hint{})
	for settled, end := 0, 0; end < len(text); {
		end = min(end+size, len(text))
		start := max(0, settled-detect.Lookbehind)
		found, next := scanner.Scan(text[start:end], settled-start, end == len(text))
		settled = start + next
		findings, held = findings+len(found), max(held, end-settled)
	}
	return findings, held
}

func (b bench) scanning(text []byte, size int) func() error {
	return func() error {
		b.stream(text, size)
		return nil
	}
}

func (b bench) ordinaryText() error {
	source, err := measure.GoSource(func(path string) bool {
		return !strings.Contains(filepath.ToSlash(path), "/testdata/") && !strings.HasSuffix(path, "_test.go")
	})
	if err != nil {
		return err
	}
	size := float64(len(source)) / mb
	findings, _ := b.stream(source, writeSize)
	b.AtMost("findings in 2 MB of Go's source without tests", 2*float64(findings)/size, 1, fmt.Sprintf("%d in %.0f MB", findings, size))

	times, err := measure.Medians(3, b.scanning(source, writeSize), func() error {
		peer := b.peer("stdin")
		peer.Stdin = bytes.NewReader(source)
		return peer.Run()
	})
	if err != nil {
		return err
	}
	b.Note("the detectors' speed alone, against betterleaks", times[1].Seconds()/times[0].Seconds(),
		fmt.Sprintf("%.0f MB/s and %.0f MB/s", size/times[0].Seconds(), size/times[1].Seconds()))
	return nil
}
