package hook

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"pentect/internal/fault"
	"pentect/shellhook"
	"pentect/shellhook/rewrite"
)

// The first letter of the answer to a line.
const (
	lineNative     = "n"
	lineIncomplete = "i"
	lineReplaced   = "r"
)

// Line answers the prompt hook: whether a line runs as it is, needs more lines, or is replaced by the
// text behind the first letter. For a refused line, that text prints the refusal.
func Line(s *State, run shellhook.Run) (answer string, refusal error) {
	text, err := rewriteLine(s, run)
	switch {
	case errors.Is(err, rewrite.ErrIncomplete):
		return lineIncomplete, nil
	case err != nil:
		message := strings.TrimSuffix(fault.Message(err), "\n")
		return lineReplaced + "__pentect_refuse " + rewrite.QuoteLine(message), err
	case text == "":
		return lineNative, nil
	case strings.Contains(text, "\n"):
		return lineReplaced + "eval " + rewrite.QuoteLine(text), nil
	}
	return lineReplaced + text, nil
}

// Unfinished returns the lines at the end of pasted text that the shell cannot have run yet.
func Unfinished(s *State) string { return rewrite.Unfinished(s.text(), s.shell.Options(nil).Language) }

// Watched returns the names that make a line worth a look: the variables that hold a handle,
// and the functions and aliases that have a reference or use one of the others.
func Watched(s *State) []string { return append(s.filled(), s.readers(s.filled())...) }

// PlainLine answers for a line that comes to no reference. It needs no session, so a faulty config stops no such line.
func PlainLine(s *State) (answer string, isPlain bool) {
	line, _ := s.shell.ExpandAliases(s.text(), s.aliases) // Line reports a failure, if it matters
	return lineNative, !s.lineRefers() && !shellhook.Follow(cmp.Or(line, s.text()), "", nil, shellhook.Here()).Refers
}

// lineRefers reports whether the line itself has a reference, or a name that stands for one.
func (s *State) lineRefers() bool {
	return shellhook.Mentions(s.text()) || slices.ContainsFunc(Watched(s), func(name string) bool { return hasWord(s.text(), name) })
}

func rewriteLine(s *State, run shellhook.Run) (string, error) {
	line, err := s.shell.ExpandAliases(s.text(), s.aliases)
	if err != nil {
		return "", err
	}
	reach := shellhook.Follow(line, "", nil, run.Place)
	options := s.shell.Options(nil)
	if reach.Refers {
		options.StartsFile = run.Place.StartsFile
	}
	options.Filled = Watched(s)
	options.Defines = func(name string) bool { return s.defines(name) || reach.Defines(name) }
	script, err := rewrite.New(line, run.Catalog, options)
	if err != nil {
		return "", err
	}
	call := func(move rewrite.Move) string { return s.temporaryShell(move, run.Link) }
	for _, file := range s.sourcedFiles(reach, run.Catalog) {
		ref, loads := file.LoadsAtOnce()
		switch {
		case script.CallsFunctionOf(file), loads && s.lineRefers():
			return script.MoveAll(call)
		case loads:
			return "", fault.New(ref.Binding()+" is used in text that the hook cannot see: a file that would be sourced into this shell",
				"run it in a temporary one:  pentect exec 'source FILE && COMMAND'")
		}
	}
	return script.Split(call)
}

// sourcedFiles returns the files with a reference that a line would read into the user's own shell.
func (s *State) sourcedFiles(reach shellhook.Reach, catalog *shellhook.Catalog) (files []*rewrite.Script) {
	for _, text := range reach.Sourced {
		if !shellhook.Mentions(text) {
			continue
		}
		// For one that cannot be parsed, the hook's guards are still there.
		if file, err := rewrite.New(shellhook.Normalized(text), catalog, s.shell.Options(nil)); err == nil && file.Refers() {
			files = append(files, file)
		}
	}
	return files
}

// temporaryShell returns the call that runs a part of a line, and then takes over what that reports.
func (s *State) temporaryShell(move rewrite.Move, link shellhook.Link) string {
	var report string
	for _, variable := range move.Report {
		if variable.Name == "PWD" || s.shell.Travels(variable.Name, "") {
			report += s.shell.Describe(s, variable)
		}
	}
	source, file := move.Source, rewrite.Quote(link.Note(""))+"$$"
	var dropEarlierReport string
	if report != "" {
		// Under set -u, bash cannot count the elements of a variable that is no array.
		const allowUnset = `__pentect_ended=$?; builtin set +u; __pentect_return "$__pentect_ended" && :; `
		source += "\n{ " + allowUnset + ReportFunction + " " + file + report + " && :; } 9>&2 2>/dev/null"
		// Ctrl-C may have kept one from being taken over, and this shell may end before it makes its own.
		dropEarlierReport = "; [[ ! -s " + file + " ]] || builtin true >|" + file
	}
	state := `<({ __pentect_state prompt ` + rewrite.QuoteLine(source) + ` "$?" "$_" "$@"` + dropEarlierReport + `; } 2>/dev/null)`
	call := s.shell.Send(state, `"$__pentect_self" `+Command(s.shell)+" run "+move.LastWord)
	if report == "" {
		return call
	}
	return "{ " + call + `; { __pentect_adopt ` + file + ` "$_" && : "$_"; } 2>/dev/null; }`
}
