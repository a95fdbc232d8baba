package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Process is what /proc says of one.
type Process struct {
	// Parent is 0 if that is out of sight.
	Parent           int
	Folder           string
	IgnoresInterrupt bool
}

// hasOwnProc is false where /proc belongs to an outer PID namespace, as in Claude Code's sandbox. Its folders
// then have other numbers than the ids that getpid returns and kill takes.
var hasOwnProc = sync.OnceValue(func() bool {
	self, err := os.Readlink("/proc/self")
	return err != nil || self == strconv.Itoa(os.Getpid())
})

// Folder returns the place of a process in /proc. It leads nowhere if there is no such process.
func Folder(pid int) string {
	if hasOwnProc() {
		return "/proc/" + strconv.Itoa(pid)
	}
	if p, found := All()[pid]; found {
		return p.Folder
	}
	return "/proc/0"
}

// All returns the processes of this PID namespace by their ids.
func All() map[int]Process {
	statuses := map[string]status{}
	for _, name := range namesInProc() {
		if _, err := strconv.Atoi(name); err == nil {
			statuses[name] = statusOf(name)
		}
	}
	self, _ := os.Readlink("/proc/self")
	level := max(0, len(statuses[self].ids)-1)
	idOf := func(name string) (id int) {
		if ids := statuses[name].ids; level < len(ids) {
			id, _ = strconv.Atoi(ids[level])
		}
		return id
	}
	// Another sandbox has ids at the same level, but descends from another first process.
	firstOf := func(name string) string {
		for steps := 0; level > 0 && idOf(statuses[name].parent) != 0 && steps < len(statuses); steps++ {
			name = statuses[name].parent
		}
		return name
	}
	all := map[int]Process{}
	for name, s := range statuses {
		if idOf(name) != 0 && (level == 0 || firstOf(name) == firstOf(self)) {
			all[idOf(name)] = Process{idOf(s.parent), "/proc/" + name, s.ignored&(1<<(syscall.SIGINT-1)) != 0}
		}
	}
	return all
}

// status is a part of /proc/NAME/status.
type status struct {
	// ids has one for each namespace, from that of /proc inwards. It is empty for a process that is gone.
	ids     []string
	parent  string
	ignored uint64
}

func statusOf(name string) (s status) {
	text, _ := os.ReadFile("/proc/" + name + "/status")
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "Pid", "NSpid": // the second comes later, where the kernel has it
			s.ids = strings.Fields(value)
		case "PPid":
			s.parent = strings.TrimSpace(value)
		case "SigIgn":
			s.ignored, _ = strconv.ParseUint(strings.TrimSpace(value), 16, 64)
		}
	}
	return s
}
