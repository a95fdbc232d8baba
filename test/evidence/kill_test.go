//go:build linux

package evidence_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pentect/test/harness"
)

const statusKilled = 137

// TestKills sends SIGKILL to each job's own process, and to its broker, at seeded points of
// its run. Only a kill that arrives while the job runs is counted.
func TestKills(t *testing.T) {
	t.Parallel()
	harness.Need(t, "curl")
	victims := []string{"command", "broker"}
	kinds, seed := len(jobs)*len(victims), uint64(setting(t, "TEST_SEED", 1))
	wanted := (setting(t, "TEST_KILLS", 36) + kinds - 1) / kinds
	for j, job := range jobs {
		for v, victim := range victims {
			t.Run(job.name+"/"+victim, func(t *testing.T) {
				t.Parallel()
				s := &stage{provider: newProvider(t)}
				s.Sandbox, s.value, s.handle = imported(t)
				random := rand.New(rand.NewPCG(seed, uint64(j*len(victims)+v)))
				kills, rounds, span := 0, 0, time.Hour // the first round measures an undisturbed run
				defer func() { t.Logf("seed %d: %d kills in %d rounds", seed, kills, rounds) }()
				for ; kills < wanted && !t.Failed(); rounds++ {
					if rounds > 30*wanted {
						t.Fatal("the kills keep coming too late")
					}
					if deadline, set := t.Deadline(); set && time.Until(deadline) < harness.Patience {
						t.Fatal("out of time")
					}
					if random.IntN(3) == 0 {
						s.OK("stop") // so that the broker's start is hit too
					}
					s.broker = s.BrokerPID()
					delay := time.Duration(random.Float64() * float64(span))
					if hit, took := s.round(job.start(s), victim == "broker", delay); hit {
						kills, span = kills+1, span+span/10
					} else {
						span = min(took, span)
					}
				}
			})
		}
	}
}

// round kills a job or its broker after delay, and checks what is left.
func (s *stage) round(job running, broker bool, delay time.Duration) (hit bool, took time.Duration) {
	started, ended, shot := time.Now(), make(chan struct{}), make(chan bool)
	go func() {
		select {
		case <-ended:
			shot <- false
		case <-time.After(delay):
			if broker {
				shot <- s.killBroker() && !isClosed(ended)
			} else {
				shot <- job.process.Kill() == nil
			}
		}
	}()
	output, status := job.wait()
	close(ended)
	took = time.Since(started)
	fired := <-shot

	harness.Lacks(s.T, output, append(pieces(s.value), "panic:", "goroutine ")...)
	if broker && status == 125 {
		harness.Contains(s.T, output, "pentect: ")
	}
	if !broker && status != 0 && status != statusKilled {
		s.T.Errorf("status %d without a kill:\n%s", status, output)
	}
	job.verify(output, status)
	s.checkRecovery()
	return fired && (broker || status == statusKilled), took
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// killBroker reports false if the job has not started one yet.
func (s *stage) killBroker() bool {
	if s.broker == 0 {
		found := s.Processes("__broker")
		if len(found) == 0 {
			return false
		}
		s.broker = found[0].PID
	}
	return syscall.Kill(s.broker, syscall.SIGKILL) == nil
}

func (s *stage) checkRecovery() {
	harness.Eventually(s.T, "all processes but one broker to end", func() bool {
		left := s.Processes()
		return len(left) == 0 || (len(left) == 1 && slices.Contains(left[0].Args, "__broker"))
	})
	harness.Equal(s.T, delivers(s.Sandbox, "TOKEN", s.value), "")
	for _, pattern := range []string{s.Home + "/state/*.unreadable", s.Tmp + "/*"} {
		strays, _ := filepath.Glob(pattern)
		harness.Equal(s.T, strings.Join(strays, " "), "")
	}
	// A draft has a name only between its last byte and its rename.
	drafts, _ := filepath.Glob(s.Home + "/state/.pentect-*")
	for _, draft := range drafts {
		harness.Contains(s.T, s.Read(draft), "pentect-")
	}
	if holding := harness.FilesHolding(s.T, s.Root, s.value); len(holding) != 1 {
		s.T.Errorf("only .env should have the value, but these do: %q", holding)
	}
}
