//go:build linux

package evidence_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"pentect/test/harness"
	"pentect/test/provider"
)

// copies is how often a job prints the value.
const copies = 300

// printer writes each copy in two halves, so that a kill can come between them.
var printer = fmt.Sprintf(`for ((i = 0; i < %d; i++)); do printf %%s "${V:0:17}"; echo "${V:17}"; done`, copies)

// stage is a session in which jobs are killed, one after another.
type stage struct {
	*harness.Sandbox
	value, handle string
	provider      *provider.Server
	keyhole       string
	// broker is the process id of the broker that the job finds, or 0 if it has to start one.
	broker int
}

// running is a started job. wait returns its output and status, with 137 for SIGKILL.
type running struct {
	process *os.Process
	wait    func() (output string, status int)
	// verify judges what the job left, however it ended.
	verify func(output string, status int)
}

var jobs = []struct {
	name  string
	start func(*stage) running
}{
	{"exec", (*stage).execOnAPipe},
	{"script", (*stage).script},
	{"terminal", (*stage).execOnATerminal},
	{"import", (*stage).importTwoKeys},
	{"keep", (*stage).keepTwoKeys},
	{"rekey", (*stage).rekey},
	{"resolve", (*stage).resolveToAFile},
	{"gateway", (*stage).converse},
	{"pin", (*stage).pinAnotherHost},
	{"proxy", (*stage).sendThroughTheProxy},
}

func (s *stage) start(verify func(string, int), args ...string) running {
	var output bytes.Buffer
	cmd := s.Command(harness.Binary(), args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	harness.Check(s.T, cmd.Start())
	return running{cmd.Process, func() (string, int) {
		if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
			return output.String(), statusKilled
		}
		return output.String(), cmd.ProcessState.ExitCode()
	}, verify}
}

func (s *stage) printedAllOrFailed(output string, status int) {
	if status == 0 {
		harness.Equal(s.T, strings.Count(output, s.handle), copies)
	}
}

func (s *stage) execOnAPipe() running {
	return s.start(s.printedAllOrFailed, "exec", "--env", "V=TOKEN", "--", "bash", "-c", printer)
}

func (s *stage) script() running {
	return s.start(func(output string, status int) {
		s.printedAllOrFailed(output, status)
		if s.Exists("length") && s.Read("length") != "" {
			harness.Equal(s.T, s.Read("length"), fmt.Sprintln(len(s.value)))
			harness.Check(s.T, os.Remove(s.Dir+"/length"))
		}
	}, "exec", `V=$(cat <<<"$PENTECT_TOKEN"); `+printer+`; echo ${#PENTECT_TOKEN} >length`)
}

// execOnATerminal runs under a shell that outlives the wrapper and repairs nothing.
func (s *stage) execOnATerminal() running {
	term := s.Terminal(s.Command("sh", "-c", `sh -c 'echo "$$ ready"; read go; exec "$@"' - "$@"; echo "status $?."; read stay`,
		"-", harness.Binary(), "exec", "--env", "V=TOKEN", "--", "bash", "-c", printer))
	pid, err := strconv.Atoi(term.Expect(" ready"))
	harness.Check(s.T, err)
	process, err := os.FindProcess(pid)
	harness.Check(s.T, err)
	modes := func() unix.Termios {
		current, err := unix.IoctlGetTermios(int(term.PTY.Fd()), unix.TCGETS)
		harness.Check(s.T, err)
		return *current
	}
	before := modes()
	term.Type("\n")
	return running{process, func() (string, int) {
		term.Expect("status ")
		status, _ := strconv.Atoi(term.Expect("."))
		return term.Screen(), status
	}, func(output string, status int) {
		s.printedAllOrFailed(output, status)
		harness.Eventually(s.T, "the terminal's old modes", func() bool { return modes() == before })
		term.Type("\n")
		term.Wait()
		term.PTY.Close()
		harness.Lacks(s.T, term.Screen(), pieces(s.value)...)
	}}
}

// importTwoKeys changes the pointer file. A later broker must have both keys or neither.
func (s *stage) importTwoKeys() running {
	name := "K" + strings.ToUpper(harness.Token()[:12])
	file := s.Write(name+".env", fmt.Sprintf("%s_A=%s\n%[1]s_B=%[3]s\n", name, harness.Token(), harness.Token()))
	return s.start(func(_ string, status int) {
		s.OK("stop")
		list := s.OK("env", "show-bindings")
		first, second := strings.Contains(list, name+"_A"), strings.Contains(list, name+"_B")
		if first != second || (status == 0 && !first) {
			s.T.Errorf("after status %d, the first key is there: %t, and the second: %t", status, first, second)
		}
	}, "import", file)
}

// haveStore gives the stage a store in which EARLIER is kept, and returns that value.
func (s *stage) haveStore() string {
	earlier := harness.Digest("earlier " + s.value)
	if !s.Exists(s.Home + "/state/store") {
		s.OK("store", "rekey", "file:"+s.Root+"/first.key")
		s.Keep("EARLIER", earlier)
		s.broker = s.BrokerPID()
	}
	return earlier
}

// keepTwoKeys changes a project's file in the store. A later broker must have both keys or neither, and all that it had.
func (s *stage) keepTwoKeys() running {
	earlier := s.haveStore()
	name := "K" + strings.ToUpper(harness.Token()[:12])
	file := s.Write(name+".env", fmt.Sprintf("%s_A=%s\n%[1]s_B=%[3]s\n", name, harness.Token(), harness.Token()))
	return s.start(func(_ string, status int) {
		harness.Check(s.T, os.Remove(file))
		s.OK("stop")
		list := s.OK("env", "show-bindings")
		first, second := strings.Contains(list, name+"_A"), strings.Contains(list, name+"_B")
		if first != second || (status == 0 && !first) {
			s.T.Errorf("after status %d, the first key is there: %t, and the second: %t", status, first, second)
		}
		harness.Equal(s.T, delivers(s.Sandbox, "EARLIER", earlier), "")
	}, "import", "--keep", file)
}

// rekey must leave a store that opens, for the broker that has the old key and for a new one.
func (s *stage) rekey() running {
	earlier := s.haveStore()
	return s.start(func(_ string, status int) {
		if status == 0 {
			s.HomeFile("state/store/[0-9d]*") // nothing is left under an old key
		}
		s.Run("exec", "--", "true") // a broker that is being killed may fail it
		harness.Equal(s.T, delivers(s.Sandbox, "EARLIER", earlier), "")
		s.OK("stop")
		harness.Equal(s.T, delivers(s.Sandbox, "EARLIER", earlier), "")
	}, "store", "rekey", "file:"+s.Root+"/"+harness.Token()[:12]+".key")
}

func (s *stage) resolveToAFile() running {
	const lines, old = 5000, "the old content\n"
	s.Write("masked", strings.Repeat(s.handle+"\n", lines))
	resolved := s.Write("resolved", old)
	return s.start(func(_ string, status int) {
		whole := strings.Repeat(s.value+"\n", lines)
		if content := s.Read(resolved); content != whole && (content != old || status == 0) {
			s.T.Errorf("status %d left a file of %d bytes", status, len(content))
		}
		harness.Check(s.T, os.Remove(resolved))
		drafts, _ := filepath.Glob(s.Dir + "/.pentect-*")
		for _, draft := range drafts {
			if s.Read(draft) != whole {
				s.T.Error("a draft was left half written")
			}
			harness.Check(s.T, os.Remove(draft))
		}
	}, "resolve", "masked", "-o", resolved)
}

// converse sends the value, and a new secret that the broker must write a trace of, through a gateway.
func (s *stage) converse() running {
	found, earlier := harness.Token(), len(s.provider.Requests())
	request := s.Write("request", message(s.value+"\napi_key="+found))
	return s.start(func(_ string, status int) {
		harness.Check(s.T, os.Remove(request))
		for _, piece := range append(pieces(s.value), pieces(found)...) {
			harness.Equal(s.T, s.provider.Saw(piece), false)
		}
		if status == 0 {
			harness.Equal(s.T, len(s.provider.Requests()) >= earlier+5, true)
		}
	}, "gateway", "--upstream", s.provider.URL, "--", "sh", "-c",
		`exec curl -sf --fail-early -m 60 -H 'content-type: application/json' -d @request "$ANTHROPIC_BASE_URL/v1/messages?turn=[1-5]"`)
}

// havePin gives the stage a secret PINNED, which is pinned to a keyhole, and returns its value and that URL.
func (s *stage) havePin() (value, url string) {
	value = harness.Digest("pinned " + s.value)
	if s.keyhole == "" {
		s.keyhole = keyhole(s.T).URL
		s.OK("import", s.Write(s.T.TempDir()+"/pinned.env", "PINNED="+value+"\n"))
		s.OK("pin", "PINNED", strings.TrimPrefix(s.keyhole, "http://"))
		s.broker = s.BrokerPID()
	}
	return value, s.keyhole
}

// stillPinned requires that a command gets a stand-in which works. Its proxy also removes a killed one's files.
func (s *stage) stillPinned() {
	value, url := s.havePin()
	s.Run("exec", "--", "true") // a broker that is being killed may fail it
	for _, secret := range []string{value, "PRIVATE KEY"} {
		harness.Equal(s.T, strings.Join(harness.FilesHolding(s.T, s.Tmp, secret), " "), "")
	}
	// Half-written ones are swept only after a minute.
	s.Bash(`touch -c -d '2 minutes ago' "$TMPDIR"/pentect-ca-*`).OK(s.T)
	output := s.OK("exec", "--env", "PINNED", `printf %s $PINNED >given; curl -s -H "X-Key: $PINNED" `+url+` | cut -c 1-9`)
	harness.Contains(s.T, output, harness.Digest(value)[:9])
	harness.Equal(s.T, len(s.Read("given")), len(value))
	harness.Lacks(s.T, s.Read("given"), value)
}

func (s *stage) pinAnotherHost() running {
	s.havePin()
	host := strings.ToLower(harness.Token()[:8]) + ".test"
	return s.start(func(_ string, status int) {
		s.stillPinned()
		if status == 0 {
			harness.Contains(s.T, s.OK("view", "PINNED"), host)
		}
	}, "pin", "PINNED", host)
}

func (s *stage) sendThroughTheProxy() running {
	value, url := s.havePin()
	return s.start(func(output string, status int) {
		harness.Lacks(s.T, output, pieces(value)...)
		if status == 0 {
			harness.Equal(s.T, strings.Count(output, "<<PINNED_"), 20)
		}
		s.stillPinned()
	}, "exec", "--", "curl", "-sf", "--fail-early", "-m", "60", "-H", "X-Key: $PENTECT_PINNED", url+"/[1-20]")
}
