package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Nobody is the id of a user and group that own nothing.
const Nobody = 65534

// Process is what /proc shows of a live process. Env is empty if it cannot be read.
type Process struct {
	PID       int
	Args, Env []string
}

// Processes returns those that run in the sandbox's folders or name them, and have all the given arguments.
func (s *Sandbox) Processes(args ...string) (found []Process) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		p := Process{pid, procList(dir, "cmdline"), procList(dir, "environ")}
		cwd, _ := os.Readlink(filepath.Join(dir, "cwd"))
		line := "\x00" + strings.Join(p.Args, "\x00") + "\x00"
		matches := len(p.Args) > 0 && strings.Contains(cwd+line+strings.Join(p.Env, "\x00"), s.Root)
		for _, arg := range args {
			matches = matches && strings.Contains(line, "\x00"+arg+"\x00")
		}
		if matches {
			found = append(found, p)
		}
	}
	return found
}

func procList(dir, name string) []string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
}

// Alive reports whether pid runs, and is not just waiting to be reaped.
func Alive(pid int) bool {
	state := State(pid)
	return state != 0 && state != 'Z'
}

// State returns the letter for a process's state, such as 'T' for stopped, or 0 if there is no such process.
func State(pid int) byte {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	return stat[bytes.LastIndexByte(stat, ')')+2]
}

// NeedRoot skips a test that has to act as another user, or to read a hardened process.
func (s *Sandbox) NeedRoot() {
	s.T.Helper()
	if os.Geteuid() != 0 {
		Skip(s.T, "the test does not run as root")
	}
}

// GiveToNobody hands the sandbox to a user who is not root. Run its commands through AsNobody.
func (s *Sandbox) GiveToNobody() {
	s.T.Helper()
	s.NeedRoot()
	Check(s.T, os.Chmod(filepath.Dir(s.Root), 0o755))
	Check(s.T, exec.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", Nobody), s.Root).Run())
	s.T.Cleanup(func() { _ = AsNobody(s.Command(Binary(), "stop")).Run() })
}

// AsNobody makes cmd run as a user who is not root.
func AsNobody(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	return cmd
}

// MemoryHolding returns those of the needles that are somewhere in a process's writable memory.
func (s *Sandbox) MemoryHolding(pid int, needles ...string) (found []string) {
	s.T.Helper()
	s.NeedRoot()
	maps, err := os.Open(fmt.Sprintf("/proc/%d/maps", pid))
	Check(s.T, err)
	defer maps.Close()
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	Check(s.T, err)
	defer memory.Close()
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		var start, end int64
		var access string
		if _, err := fmt.Sscanf(lines.Text(), "%x-%x %s", &start, &end, &access); err != nil || access[:2] != "rw" {
			continue
		}
		region := make([]byte, end-start)
		n, _ := memory.ReadAt(region, start) // a region may have been unmapped meanwhile
		for _, needle := range needles {
			if bytes.Contains(region[:n], []byte(needle)) {
				found = append(found, needle)
			}
		}
	}
	return found
}
