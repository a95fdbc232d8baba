package gate

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"pentect/bindings"
	"pentect/broker"
	"pentect/exec"
	"pentect/exec/argv"
	"pentect/exec/pinned"
	"pentect/internal/config"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// Helper is shellhook.GateCommand. It prints its own errors, since it may have to end the
// script that would show them, and returns the status to exit with. Its operations are:
//
//	ask             answers the request on shellhook.MessageFD, as the wrapper would
//	start           becomes the command in that request, whose arguments are OPTIONS WORD...
//	abort REASON…   ends the script, unless that is left to the shell which waits for this process
//	end REASON…     ends the script, also for a shell that runs a pipeline's functions itself
func Helper(args []string) int {
	var h helper
	if len(args) < 3 || json.Unmarshal([]byte(args[0]), &h.link) != nil {
		fault.Print(os.Stderr, errors.New(shellhook.GateCommand+" is only for rewritten scripts"))
		return fault.Status
	}
	shell, _ := strconv.Atoi(args[1])
	switch args[2] {
	case "ask":
		return h.ask()
	case "start":
		r, err := readMessage()
		if err != nil || len(r.args) < 2 {
			return h.fail(errMalformed, shell)
		}
		return h.fail(h.start(r.args[1:], usedIn(r.args[0]), slices.Contains(r.traits, shellhook.Idle)), shell)
	}
	return h.abort(h.reason(args[3:]), shell, args[2] == "abort")
}

// Repeat is argv.RepeatCommand for a command that PrepareProgram has put off.
func Repeat(link string, args []argv.Arg) int {
	var h helper
	link, idle := strings.CutPrefix(link, shellhook.Idle)
	err := cmp.Or(json.Unmarshal([]byte(link), &h.link), os.Unsetenv(envvar.Link))
	if err != nil {
		return h.fail(err, 0)
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg.Text
	}
	return h.fail(h.start(words, nil, idle), 0)
}

// fail reports why a program did not start. Unless a shell would have failed alike, that ends the script.
func (h *helper) fail(err error, shell int) int {
	if status := exec.StatusOf(err); status != fault.Status {
		fault.Print(os.Stderr, err)
		return status
	}
	return h.abort(fault.Message(err), shell, false)
}

func (h *helper) abort(message string, shell int, parentChecks bool) int {
	_, _ = io.WriteString(audible(h.link.Wrapper), message)
	_ = shellhook.WriteNote(h.link.Failed(), "") // on a read-only disk an EXIT trap sees the earlier status
	endScript(h.link.Wrapper, shell, parentChecks)
	return fault.Status
}

// EndHookedScript ends the script with this process id, from one of its subshells. No wrapper surrounds it.
func EndHookedScript(pid string) {
	if shell, err := strconv.Atoi(pid); err == nil {
		endScript(parentOf(shell), shell, false)
	}
}

// audible returns stderr or, where the script has silenced that, the wrapper's: a script must not end without a reason.
func audible(wrapper int) *os.File {
	own, _ := os.Stderr.Stat()
	if null, err := os.Stat(os.DevNull); err == nil && own != nil && os.SameFile(own, null) {
		if file, err := os.OpenFile(stderrOf(wrapper), os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0); err == nil {
			return file
		}
	}
	return os.Stderr
}

type helper struct{ answerer }

// connect reaches the broker that the script started with, and never starts another.
func (h *helper) connect() error {
	if h.client != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	h.link.Self = filepath.ToSlash(self)
	session := &broker.Session{Name: h.link.Session, Project: h.link.Project, Dirs: h.link.Dirs}
	session.Config, _, err = config.Load(session.Dirs.Config, session.Project)
	if err == nil {
		err = session.UseProfile(cmp.Or(os.Getenv(envvar.Profile), h.link.Profile))
	}
	if err == nil {
		h.client, err = session.ConnectRunning()
	}
	if err == nil {
		pinned.ForHelper(h.client, os.Getpid())
	}
	return err
}

func readMessage() (request, error) {
	message, err := shellhook.ReadMessage()
	if err != nil {
		return request{}, err
	}
	return readRequest(bufio.NewReader(strings.NewReader(message)))
}

func (h *helper) ask() int {
	r, err := readMessage()
	if err != nil {
		fault.Print(os.Stderr, err)
		return fault.Status
	}
	err = h.connect()
	if err == nil {
		pinned.ForHelper(h.client, h.link.Wrapper) // the stand-ins go to a shell
	}
	fmt.Print(h.reply(r, err))
	return 0
}

// start returns only on failure.
func (h *helper) start(words []string, used []bindings.Ref, idle bool) error {
	if strings.HasPrefix(words[0], "-") {
		return fault.New("exec with options cannot start a program through Pentect's gate", "run the program without exec's options")
	}
	if err := h.connect(); err != nil {
		return err
	}
	cmd := shellhook.Command{Args: words, Stdin: os.Stdin, HasSecrets: !idle, Variables: exportedBindings()}
	if cmd.HasSecrets && len(cmd.Variables) == 0 && shellhook.RunsItem(words) {
		// The script may be under the gate only for the sake of some item. The others then run as they would without it.
		given, err := argv.Search(h.client, slices.Concat(words, os.Environ()), used)
		cmd.HasSecrets = err != nil || slices.ContainsFunc(given, func(arg argv.Arg) bool { return arg.Label != "" })
	}
	launch, err := PrepareProgram(cmd, h.run(shellhook.Here()))
	if err != nil {
		h.client.Session().Refused("the command cannot be run safely")
		return err
	}
	if err := Adopt(h.client, launch); err != nil {
		return err
	}
	args := make([]argv.Arg, len(launch.Args))
	for i, word := range launch.Args {
		args[i].Text = word
	}
	if !idle {
		args, err = argv.Search(h.client, launch.Args, used)
	}
	if err != nil {
		return err
	}
	return become(h.client, h.link, args, launch.Stdin, launch.Files)
}

// exportedBindings returns the bindings that the script has put in the environment itself.
func exportedBindings() map[string]bindings.Ref {
	exported := map[string]bindings.Ref{}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if ref, ok := bindings.ParseVariable(name); ok {
			exported[name] = ref
		}
	}
	return exported
}

// Adopt puts a launch's variables in this process's environment, for a program that is to take its place.
// A binding that is there already is the script's own, and stays.
func Adopt(client *broker.Client, launch *shellhook.Launch) error {
	var needs []shellhook.Need
	for variable, ref := range launch.Values {
		if _, isSet := os.LookupEnv(variable); !isSet {
			needs = append(needs, shellhook.Need{Ref: ref, Mode: shellhook.InEnvironment})
		}
	}
	program, _ := argv.ProgramAt(launch.Args)
	values, err := fetch(client, needs, broker.Use{Channel: shellhook.ViaEnvironment, Program: shellhook.ProgramName(launch.Args[program])})
	for ref, value := range values {
		err = cmp.Or(err, os.Setenv(ref.Binding(), value))
	}
	for _, entry := range launch.Env {
		name, text, _ := strings.Cut(entry, "=")
		err = cmp.Or(err, os.Setenv(name, text))
	}
	return err
}

// reason returns the message for an abort.
func (h *helper) reason(args []string) string {
	var err error
	switch reason, detail := strings.Join(args[:min(1, len(args))], ""), strings.Join(args[min(1, len(args)):], " "); reason {
	case "error":
		return detail
	case "unseen":
		err = fault.New(detail+" is used in text that Pentect cannot see before it runs, such as ${!name}",
			"write the reference out, or use eval:  eval \"value=\\$$name\"")
	case "missing":
		ref, _ := bindings.ParseVariable(detail)
		err = h.connect()
		if err == nil {
			err = shellhook.NewCatalog(h.client).Usable([]bindings.Ref{ref})
		}
		err = cmp.Or(err, errors.New(ref.Label()+" was not stored when its command began"))
	default:
		err = fault.New("a here-document that may have a value in it could not be expanded", "its command must not run with part of it")
	}
	return fault.Message(err)
}
