package bash

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"pentect/bindings"
	"pentect/broker"
	"pentect/exec"
	"pentect/internal/config"
	"pentect/internal/fault"
)

// Helper is HelperCommand: LINK SHELL_PID OPERATION ARG.... It prints its own errors, since it may have to end
// the script that would show them, and returns the status to exit with.
func Helper(args []string) int {
	var h helper
	if len(args) < 3 || json.Unmarshal([]byte(args[0]), &h.link) != nil {
		fault.Print(os.Stderr, errors.New(HelperCommand+" is only for rewritten scripts"))
		return fault.Status
	}
	var err error
	switch operation, args := args[2], args[3:]; operation {
	case "fetch":
		err = h.fetch(args)
	case "run":
		err = h.run()
	case "screen":
		err = h.screen(args)
	case "report":
		err = h.report(args)
	default:
		err = h.abort(args)
	}
	if err == nil {
		return 0
	}
	status := exec.StatusOf(err)
	if status != fault.Status {
		fault.Print(os.Stderr, err)
		return status
	}
	fault.Print(audible(h.Wrapper), err)
	if h.Failed != "" {
		_ = writeNote(h.Failed, "") // on a read-only disk the trap sees the earlier status
	}
	shell, _ := strconv.Atoi(args[1])
	endScript(h.Wrapper, shell, args[2] == "fetch")
	return status
}

// audible returns stderr or, where the script has silenced that, the wrapper's: a script must not end without a reason.
func audible(wrapper int) *os.File {
	own, _ := os.Stderr.Stat()
	if null, err := os.Stat(os.DevNull); err == nil && own != nil && os.SameFile(own, null) {
		if file, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", wrapper), os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0); err == nil {
			return file
		}
	}
	return os.Stderr
}

type helper struct {
	link
	client *broker.Client
}

func (h *helper) session() *broker.Session {
	return &broker.Session{Name: h.Session, Project: h.Project, Dirs: h.Dirs}
}

// connect reaches the broker that the script started with, and never starts another.
func (h *helper) connect() (client *broker.Client, err error) {
	if h.client == nil {
		session := h.session()
		if session.Config, _, err = config.Load(h.Dirs.Config, h.Project); err == nil {
			h.client, err = session.ConnectRunning()
		}
	}
	return h.client, err
}

func parseNeed(request string) (need, error) {
	if request != "" {
		if ref, ok := bindings.ParseVariable(request[1:]); ok {
			return need{ref, mode(request[0])}, nil
		}
	}
	return need{}, bindings.ErrNotRef
}

// values fetches what is needed. One that may be missing, and is, is left out.
func (h *helper) values(needs []need, use broker.Use) (map[bindings.Ref][]byte, error) {
	client, err := h.connect()
	if err != nil {
		return nil, err
	}
	var refs, doubtful []bindings.Ref
	for _, n := range needs {
		if n.mode == optional || n.mode == own {
			doubtful = append(doubtful, n.ref)
		} else {
			refs = append(refs, n.ref)
		}
	}
	if len(doubtful) > 0 {
		reasons, err := client.Usable(doubtful)
		if err != nil {
			return nil, err
		}
		for i, reason := range reasons {
			if reason == nil {
				refs = append(refs, doubtful[i])
			}
		}
	}
	values := map[bindings.Ref][]byte{}
	if len(refs) == 0 {
		return values, nil
	}
	fetched, err := client.Fetch(refs, use)
	for i, value := range fetched {
		values[refs[i]] = append([]byte{}, value...)
	}
	return values, err
}

// fetch answers __pentect_fetch. Its arguments are CHANNEL:PROGRAM and the requests.
func (h *helper) fetch(args []string) error {
	if len(args) == 0 {
		return bindings.ErrNotRef
	}
	channel, program, _ := strings.Cut(args[0], ":")
	var needs []need
	for _, request := range args[1:] {
		if request == guardsRequest {
			continue
		}
		n, err := parseNeed(request)
		if err != nil {
			return err
		}
		needs = append(needs, n)
	}
	values, err := h.values(needs, broker.Use{Channel: cmp.Or(channel, viaShell), Program: cmp.Or(program, "bash")})
	if err != nil {
		return err
	}
	var reply bytes.Buffer
	for _, n := range needs {
		value, found := values[n.ref]
		if err := checkValue(n, value); err != nil {
			return err
		}
		if found {
			fmt.Fprintf(&reply, "%07d%s", len(value), value)
		} else {
			reply.WriteString("-------")
		}
	}
	if args[len(args)-1] == guardsRequest {
		names, err := bindingNames(h.client, h.Spared)
		if err != nil {
			return err
		}
		fmt.Fprintf(&reply, "%07d%s", len(names), names)
	}
	_, err = os.Stdout.Write(append(reply.Bytes(), '.'))
	return err
}

// maxVariable is Linux's limit on one entry of the environment.
const maxVariable = 128 << 10

func checkValue(n need, value []byte) error {
	if bytes.IndexByte(value, 0) >= 0 {
		return fault.New(n.ref.Label()+" has a NUL byte, which a shell cannot hold", "give it with --secret-file or --secret-stdin")
	}
	if n.mode == inEnv && len(value) >= maxVariable {
		return fault.New(n.ref.Label()+" is longer than the limit of 128 KiB for a variable in the environment", "give it on stdin, or as a file: <(printf %s \"$"+n.ref.Binding()+"\")")
	}
	if n.mode == integer && len(bytes.Trim(bytes.TrimLeft(bytes.TrimSpace(value), "+-"), "0123456789")) > 0 {
		return fault.New(n.ref.Label()+" is used in arithmetic, but is not a whole number", "bash would evaluate it as an expression; compare it as text")
	}
	return nil
}

// abort returns the error for __pentect_abort.
func (h *helper) abort(args []string) error {
	if len(args) < 2 {
		return fault.New("a here-document with a value in it could not be expanded", "its command must not run with part of it")
	}
	n, err := parseNeed(string(required) + args[1])
	if args[0] == "unseen" || err != nil {
		return fault.New(args[1]+" is used in text that Pentect cannot see before it runs: a sourced file, an eval or ${!…}",
			"write the reference in the script itself, and pass it on in a variable: NAME=\"$"+args[1]+"\"")
	}
	_, err = h.values([]need{n}, broker.Use{Channel: viaShell})
	return cmp.Or(err, errors.New(n.ref.Label()+" was not stored when its command began"))
}
