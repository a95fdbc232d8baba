package proc

import (
	"bytes"
	"os"
	"strconv"
	"time"
)

// AnyEnvironHas reports whether another of the user's processes was started with word in its environment.
// A caller that made word at since, and gave it only to its own children, is spared the older processes.
func AnyEnvironHas(word string, since time.Time) bool {
	own, _ := os.Readlink("/proc/self")
	self, _ := strconv.Atoi(own)
	lowest := 0
	load, _ := os.ReadFile("/proc/loadavg")
	latest, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	if hasOwnProc() && time.Since(since) < time.Second && latest > self { // the ids cannot have gone all the way round
		lowest = self
	}
	buffer, seen := make([]byte, 16<<10), map[string]bool{}
	for range 2 { // a daemon may fork and end after it was listed
		for _, name := range namesInProc() {
			if pid, err := strconv.Atoi(name); err != nil || pid < lowest || pid == self || seen[name] {
				continue
			}
			seen[name] = true
			if environHas(name, word, buffer) {
				return true
			}
		}
	}
	return false
}

func namesInProc() []string {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// execPatience is how long a process may be in exec before it is taken to have the word.
const execPatience = time.Second

// environHas waits for a process that is in exec, since its environment reads as empty meanwhile.
func environHas(pid, word string, buffer []byte) bool {
	for start := time.Now(); time.Since(start) < execPatience; time.Sleep(200 * time.Microsecond) {
		environ, err := readEnviron(pid, buffer)
		if err != nil || len(environ) > 0 || hasNoEnviron(pid) {
			return bytes.Contains(environ, []byte(word))
		}
	}
	return true
}

// readEnviron takes it all in one read. After an exec, a second one would find the end.
func readEnviron(pid string, buffer []byte) ([]byte, error) {
	file, err := os.Open("/proc/" + pid + "/environ")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	n, _ := file.Read(buffer) // the caller finds out why there is nothing
	if n == len(buffer) {
		return readEnviron(pid, make([]byte, 4*n))
	}
	return buffer[:n], nil
}

// hasNoEnviron reports whether a process has ended, is the kernel's, or was started with an empty environment.
func hasNoEnviron(pid string) bool {
	const state, memorySize, codeStart, envStart, envEnd = 0, 20, 23, 47, 48 // in stat, after the name
	fields := statFields("/proc/" + pid)
	if len(fields) <= envEnd || string(fields[memorySize]) == "0" {
		return true
	}
	// Exec sets the start of the code only after it has laid the environment out.
	isInExec := string(fields[codeStart]) == "0" && bytes.ContainsAny(fields[state], "RD")
	return !isInExec && bytes.Equal(fields[envStart], fields[envEnd])
}
