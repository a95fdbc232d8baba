//go:build unix

package exec

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"pentect/internal/proc"
)

var forwarded = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}

// anticipated hands the channel of caught signals to Run. It is nil without Anticipate.
var anticipated chan chan os.Signal

// Anticipate does in the background what Run would do first, for a process that will not replace itself.
// Catching each signal costs a hand-over between threads. Until Run, a signal does what it would have done.
func Anticipate(first func()) {
	anticipated = make(chan chan os.Signal)
	go func() {
		first()
		proc.Inherited()
		for signals := catchSignals(); ; {
			select {
			case anticipated <- signals:
				return
			case sig := <-signals:
				actAsIfUncaught(sig.(syscall.Signal))
			}
		}
	}()
}

func actAsIfUncaught(sig syscall.Signal) {
	switch sig {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM: // Go ignores the others
		dieOf(sig, os.Getpid())
	}
}

// dieOf sends sig, no longer caught, to a target that includes this process.
func dieOf(sig syscall.Signal, target int) {
	signal.Reset(sig)
	_ = syscall.Kill(target, sig)
	time.Sleep(time.Second)
}

// caughtSignals returns the channel on which the signals to forward arrive from now on.
func caughtSignals() chan os.Signal {
	if anticipated == nil {
		return catchSignals()
	}
	return <-anticipated
}

// catchSignals leaves alone those that the caller ignores, as nohup does, so that the child ignores them too.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	for _, sig := range append(forwarded, syscall.SIGPIPE) {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}
