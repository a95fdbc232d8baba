package fish

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/internal/fault"
	"pentect/shellhook"
	"pentect/shellhook/hook"
)

//go:embed report.fish
var reportSource string

// The first letter of the answer to a line.
const (
	lineNative     = "n" // before the text that the user's own shell runs
	lineIncomplete = "i"
	lineRefused    = "e" // before the message
	lineForeground = "r" // these two before the start of the note's name
	lineBackground = "b"
)

// Line answers the prompt hook: whether a line runs in the user's shell or a temporary one, needs more lines, or is refused.
func Line(s State, run shellhook.Run) (answer string, refusal error) {
	answer, err := judgeLine(s, run)
	switch {
	case errors.Is(err, errIncomplete):
		return lineIncomplete, nil
	case errors.Is(err, errSyntax) && !shellhook.Mentions(s.line) && len(s.watched) == 0:
		return lineNative + s.line, nil
	case err != nil:
		return lineRefused + fault.Message(err), err
	}
	return answer, nil
}

// PlainLine answers for a line that comes to no reference. It needs no session, so a faulty config stops no such line.
func PlainLine(s State) (answer string, isPlain bool) {
	refers := shellhook.Mentions(s.line) || len(s.watched) > 0 || shellhook.Follow(s.withAliases(), "", nil, shellhook.Here()).Refers
	return lineNative + s.line, !refers
}

// withAliases returns the line, and then the bodies of its aliases that may start a file.
func (s State) withAliases() string {
	return strings.Join(append([]string{s.line}, s.functions...), "\n")
}

func judgeLine(s State, run shellhook.Run) (string, error) {
	r := rewriter{catalog: run.Catalog}
	line, err := r.read(s.line)
	if err != nil {
		return "", err
	}
	refers := line.refers || line.calls(s.watched...) || (shellhook.Mentions(s.line) && line.calls("eval", "source"))
	reach := shellhook.Follow(s.line, "", nil, run.Place)
	refers = refers || (reach.Refers && slices.ContainsFunc(line.programs, run.Place.StartsFile))
	// An alias may take the file from the line's words, as `alias b bash` does.
	refers = refers || (len(s.functions) > 0 && shellhook.StartsReferringFile(s.withAliases(), run.Place))
	for _, text := range reach.Sourced {
		file, _ := r.read(shellhook.Normalized(text)) // fish reports a syntax error
		refers = refers || file.refers || (shellhook.Mentions(text) && (line.calls(file.defined...) || file.calls(file.defined...)))
	}
	_, inBackground := cutAmpersand(s.line)
	switch {
	case !refers && !line.needsQuotes:
		return lineNative + s.line, nil
	case !refers:
		r.onlyQuotes = true
		line, err = r.read(s.line)
		return lineNative + line.text, err
	case len(line.defined) > 0:
		return "", fault.New("a line with a reference runs in a temporary shell, where the function that it defines would be lost",
			"define the function on a line of its own")
	case inBackground:
		return lineBackground + run.Link.Note(""), nil
	}
	return lineForeground + run.Link.Note(""), nil
}

// cutAmpersand takes off the & with which a line ends. The whole temporary shell then runs in the background.
func cutAmpersand(line string) (string, bool) {
	rest, found := strings.CutSuffix(strings.TrimSpace(line), "&")
	if !found || strings.HasSuffix(rest, `\`) || strings.Contains(rest, " #") {
		return line, false
	}
	return rest, true
}

// Temporary prepares the shell that runs a line.
func Temporary(s State, run shellhook.Run) (*shellhook.Launch, error) {
	line, inBackground := cutAmpersand(s.line)
	found, err := rewriter{catalog: run.Catalog}.read(line)
	if err := cmp.Or(err, run.Catalog.Usable(found.handles)); err != nil {
		return nil, err
	}
	text := "__pentect_return " + strings.Join(s.statuses, " | __pentect_return ") + "; " + found.text
	if !inBackground {
		text += "\n__pentect_report " + quoted(s.note)
		if len(found.programs) > 0 {
			text += " " + served
		}
	}
	l := launcher{run: run}
	setup := strings.ReplaceAll(shellhook.Stripped(reportSource), "@SELF@", quoted(run.Link.Self))
	return l.resume(s, setup, text)
}

// served tells Report that the line has started a program, which may be all that a variable was exported for.
const served = "served"

// Report answers __pentect_report, whose arguments it takes. It masks the variables that have changed, and writes the file
// that the prompt's shell sources.
func Report(client *broker.Client, args []string) error {
	message, err := shellhook.ReadMessage()
	if err != nil {
		return err
	}
	dir, lists, _ := strings.Cut(strings.TrimSuffix(message, "\x00"), "\x00")
	beforeText, afterText, _ := strings.Cut(lists, "\x00\x00")
	before, after := strings.Split(beforeText, "\x00"), strings.Split(afterText, "\x00")
	var out strings.Builder
	for _, line := range before {
		if !slices.Contains(after, line) {
			out.WriteString("set -eg -- " + quoted(parseVariable(line).name) + "\n")
		}
	}
	var refusal error
	for _, line := range after {
		if slices.Contains(before, line) {
			continue
		}
		v := parseVariable(line)
		hasSecret, err := hook.MaskAll(client, v.elements)
		if err != nil {
			return err
		}
		if hasSecret {
			out.WriteString("set -ga __pentect_filled " + quoted(v.name) + "\n")
		}
		// A program would take the handle for the value.
		if hasSecret && v.isExported {
			v.isExported = false
			refusal = hook.NotExported(v.name)
		}
		out.WriteString(v.assignment())
	}
	dirs := []string{dir}
	hasSecret, err := hook.MaskAll(client, dirs)
	if err == nil && !hasSecret {
		out.WriteString("test $PWD = " + quoted(dir) + " || builtin cd -- " + quoted(dir) + "\n")
	}
	if refusal != nil && slices.Contains(args, served) {
		fault.Warn(os.Stderr, refusal.Error())
		refusal = nil
	}
	return cmp.Or(err, shellhook.WriteNote(args[0], out.String()), refusal)
}
