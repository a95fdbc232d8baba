package activity

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestConcurrentWritersStayWholeAndCapped(t *testing.T) {
	log := Log{Dir: t.TempDir(), Session: "s"}
	batch := slices.Repeat([]Event{{Kind: Stored, Label: strings.Repeat("A", 100)}}, 50)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 150 {
				if err := log.Record(batch...); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	for _, path := range []string{log.path(), log.previousPath()} {
		text, err := os.ReadFile(path)
		if err != nil || len(text) > maxFileSize+8*maxWriteSize {
			t.Fatalf("%s has %d bytes: %v", path, len(text), err)
		}
		for line := range bytes.Lines(text) {
			if !json.Valid(line) {
				t.Fatalf("torn line %q", line)
			}
		}
	}
}

func TestReaderSeesEachEventOnceAcrossRotation(t *testing.T) {
	log := Log{Dir: t.TempDir()}
	var at position
	seen := 0
	for i := range 100 {
		err := log.Record(Event{Label: strconv.Itoa(i), Reason: strings.Repeat("x", maxFileSize/40)})
		if err == nil && i%3 == 0 {
			at, err = log.readNew(at, func(event Event) error {
				if event.Label != strconv.Itoa(seen) {
					t.Fatalf("got event %s, want %d", event.Label, seen)
				}
				seen++
				return nil
			})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if seen != 100 {
		t.Errorf("saw %d events", seen)
	}
}
