package shellhook

import (
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"pentect/bindings"
	"pentect/exec"
	"pentect/internal/fault"
	"pentect/internal/memfile"
)

const byteOrderMark = "\uFEFF"

// A Script is the text that a command gives to a shell.
type Script struct {
	// Args is the command, with a script's first line spelled out.
	Args []string
	Invocation
	// Text is as the user saved it, and at most one byte past MaxScriptSize.
	Text string
	// Consumed is set if Text came from stdin or a pipe, which the shell can no longer read.
	Consumed bool
	Reach    Reach
}

// ReadScript reads the text of a command that starts a shell. It leaves a missing file for the shell to report.
func ReadScript(cmd Command, place Place) (script Script, err error) {
	script.Args, script.Invocation, _ = place.FindShell(cmd.Args)
	path := ""
	switch script.Source {
	case FromArgument:
		script.Text = script.Args[script.Operand]
	case FromStdin:
		script.Text, script.Consumed, err = ReadStdin(cmd.Stdin)
	case FromFile:
		path = place.scriptFile(script.Args[script.Operand])
		err = script.readFile(path)
	}
	script.Reach = Follow(script.Text, path, script.Args[script.Operand:], place)
	return script, err
}

// scriptFile finds a script as a shell does: in the working folder, and else on PATH.
func (p Place) scriptFile(name string) string {
	if _, err := os.Stat(p.File(name)); err == nil || strings.Contains(name, "/") {
		return p.File(name)
	}
	path, _ := exec.Find(name, p.Path)
	return path
}

// maxArgument is the longest text that is given to a shell with -c. Linux takes 128 KiB.
const maxArgument = 120 << 10

// SetScript puts text in the place of the script of the shell in Args. evalOf returns -c text that runs an inherited file.
func (l *Launch) SetScript(shell Invocation, text string, evalOf func(*os.File) string) error {
	if shell.Source == FromArgument && len(text) <= maxArgument {
		l.Args[shell.Operand] = text
		return nil
	}
	file, err := memfile.New([]byte(text))
	switch {
	case err != nil:
		return err
	case shell.Source == FromStdin:
		l.Stdin = file
	case shell.Source == FromFile:
		l.Files, l.Args[shell.Operand] = append(l.Files, file), memfile.Path(file)
	default:
		l.Files, l.Args[shell.Operand] = append(l.Files, file), evalOf(file)
	}
	return nil
}

// ReadStdin reads all of stdin, unless it is a terminal or nil.
func ReadStdin(stdin *os.File) (text string, consumed bool, err error) {
	if stdin == nil || term.IsTerminal(int(stdin.Fd())) {
		return "", false, nil
	}
	text, err = readLimited(stdin)
	if err == nil && len(text) > MaxScriptSize {
		err = ErrTooLong
	}
	return text, true, err
}

func (s *Script) readFile(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fault.WithHint(err, "check the script's permissions")
	}
	defer file.Close()
	s.Consumed = !info.Mode().IsRegular()
	s.Text, err = readLimited(file)
	isLong := err == nil && len(s.Text) > MaxScriptSize
	// A long file with its references near its start may be an installer with an archive at its end.
	if isLong && (s.Consumed || (!Mentions(s.Text) && mentionsFrom(s.Text, file))) {
		return ErrTooLong
	}
	return err
}

// mentionsFrom is Mentions for a text that begins with head and goes on in rest.
func mentionsFrom(head string, rest io.Reader) bool {
	for !Mentions(head) {
		more, err := readLimited(rest)
		if err != nil || more == "" {
			return err != nil
		}
		head = head[max(0, len(head)-bindings.MaxHandleLen):] + more
	}
	return true
}

func readLimited(r io.Reader) (string, error) {
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(r, MaxScriptSize+1))
	return text.String(), err
}

// Normalized undoes what editors on Windows do to a script.
func Normalized(text string) string {
	text = strings.TrimPrefix(text, byteOrderMark)
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

// HasSecrets reports whether the script must be gated even if it has no reference: it is text that
// Pentect was given, and secrets come to it some other way. A file with no reference stays a program like any other.
func (s Script) HasSecrets(cmd Command) bool {
	return cmd.HasSecrets && s.Source != FromFile && !s.Guessed
}

// Untouched gives the shell back the script that has been read from stdin or a pipe.
func Untouched(cmd Command, script Script) (*Launch, error) {
	launch := &Launch{Args: cmd.Args}
	if !script.Consumed {
		return launch, nil
	}
	file, err := memfile.New([]byte(script.Text))
	if err != nil || script.Source == FromStdin {
		launch.Stdin = file
		return launch, err
	}
	launch.Args, launch.Files = slices.Clone(script.Args), append(launch.Files, file)
	launch.Args[script.Operand] = memfile.Path(file)
	return launch, nil
}

// MayNeedGate reports whether a command runs a script file that has a reference, or could come to one.
// It reads no pipe, since that would take the text from the shell.
func MayNeedGate(args []string, place Place) bool {
	spelled, shell, ok := place.FindShell(args)
	if !ok || shell.Source != FromFile {
		return false
	}
	path := place.scriptFile(spelled[shell.Operand])
	// /dev/fd/63 is not the same file in this process.
	if info, err := os.Stat(path); strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") || (err == nil && !info.Mode().IsRegular()) {
		return true
	}
	script, err := ReadScript(Command{Args: slices.Clone(args)}, place)
	return err != nil || Mentions(script.Text) || script.Reach.Refers || script.Reach.Unforeseen
}
