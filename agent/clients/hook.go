package clients

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"pentect/agent/gateway"
	"pentect/internal/fault"
	"pentect/internal/localsocket"
)

// HookBlocks is the exit status by which a hook stops a tool call. The clients ignore any other failure.
const HookBlocks = 2

// toolUse is what Claude Code and Codex give a PreToolUse hook.
type toolUse struct {
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
}

// hookDecision is the answer. Beside UpdatedInput, Codex's "allow" approves nothing: it still applies its own rules.
type hookDecision struct {
	Event        string          `json:"hookEventName"`
	Decision     string          `json:"permissionDecision,omitempty"`
	Reason       string          `json:"permissionDecisionReason,omitempty"`
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
}

type hookAnswer struct {
	Output *hookDecision `json:"hookSpecificOutput,omitempty"`
}

// Hook asks the launcher in dir about the tool call on stdin, and writes the answer.
func Hook(dir string, stdin io.Reader, stdout io.Writer) error {
	var use toolUse
	if err := json.NewDecoder(stdin).Decode(&use); err != nil {
		return errors.New("the client's hook input is not JSON")
	}
	if len(grantFor(stringsOf(use.Input))) == 0 {
		return nil
	}
	conn, err := hookAddress(dir).Dial()
	if err != nil {
		return errLauncherGone
	}
	defer conn.Close()
	var answer hookAnswer
	if err := errors.Join(json.NewEncoder(conn).Encode(use), json.NewDecoder(conn).Decode(&answer)); err != nil {
		return errLauncherGone
	}
	if answer.Output == nil {
		return nil
	}
	return json.NewEncoder(stdout).Encode(answer)
}

func hookAddress(dir string) localsocket.Address { return localsocket.Address{Dir: dir, Name: "hooks"} }

// stringsOf returns the strings of a JSON document, unescaped.
func stringsOf(document json.RawMessage) string {
	var text strings.Builder
	decoder := json.NewDecoder(strings.NewReader(string(document)))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if s, ok := token.(string); ok {
			text.WriteString(s + "\n")
		}
	}
	return text.String()
}

// hookServer answers the hook in the launcher. Its socket is out of a sandboxed command's reach.
type hookServer struct {
	gateway *gateway.Server
	relay   *relay
	dir     launchDir
	// redirect reports whether a command with a reference must start the wrapper itself, since its shell would not.
	redirect func() bool
}

func (s *hookServer) serve(listener *localsocket.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			var use toolUse
			if json.NewDecoder(conn).Decode(&use) == nil {
				_ = json.NewEncoder(conn).Encode(s.answer(use))
			}
		}()
	}
}

func (s *hookServer) answer(use toolUse) hookAnswer {
	const event = "PreToolUse"
	updated, err := s.prepare(use)
	switch {
	case err != nil:
		return hookAnswer{&hookDecision{Event: event, Decision: "deny", Reason: fault.Message(err)}}
	case updated != nil:
		return hookAnswer{&hookDecision{Event: event, Decision: "allow", UpdatedInput: updated}}
	}
	return hookAnswer{}
}

// prepare returns the call's new input, or nil to leave it. Only here are the arguments
// of a call that Codex makes from JavaScript known, so the gateway leaves those to the hook.
func (s *hookServer) prepare(use toolUse) ([]byte, error) {
	if use.Tool != "Bash" && use.Tool != "Monitor" {
		return s.gateway.RestoreInput(use.Tool, use.Input)
	}
	input, err := parseSettings(use.Input, "the tool's input")
	if err != nil {
		return nil, err
	}
	command := input.text("command")
	if err := s.relay.open(grantFor(command)); err != nil || !s.redirect() {
		return nil, err
	}
	// The original stays as a second line, which never runs, so that deny rules still see it.
	set(input, "exec "+quote(filepath.Join(s.dir.bin(), "bash"), "-c", command)+"\n"+command, "command")
	return encode(input), nil
}
