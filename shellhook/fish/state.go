package fish

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"pentect/shellhook"
)

// A State is a hook's shell as __pentect_state describes it: enough for a new one to go on in its place.
type State struct {
	program string
	// line is what was typed at a prompt, and note the file for the variables that it leaves.
	line, note string
	// watched are the words of the line that stand for a reference, and filled the variables that it needs the values of.
	watched, filled []string
	// commandLine holds the arguments with which the shell was started, and arguments its $argv.
	commandLine, arguments, statuses []string
	variables                        []variable
	// functions hold the file that each is from, a line break, and its definition. For Line, they are the bodies of aliases.
	functions []string
}

// ReadState reads what the hook sends.
func ReadState() (s State, err error) {
	message, err := shellhook.ReadMessage()
	lists := map[byte]*[]string{'w': &s.watched, 'F': &s.filled, 'A': &s.commandLine, 'a': &s.arguments, 's': &s.statuses, 'f': &s.functions}
	texts := map[byte]*string{'b': &s.program, 't': &s.line, 'n': &s.note}
	for record := range strings.SplitSeq(message, "\x00") {
		switch {
		case record == "":
		case record[0] == 'v':
			s.variables = append(s.variables, parseVariable(record[1:]))
		case lists[record[0]] != nil:
			*lists[record[0]] = append(*lists[record[0]], record[1:])
		case texts[record[0]] != nil:
			*texts[record[0]] = record[1:]
		default:
			err = errors.New("the hook is of another version of pentect; load it again")
		}
	}
	return s, err
}

type variable struct {
	name       string
	isExported bool
	elements   []string
}

// parseVariable reads a line of __pentect_variables.
func parseVariable(line string) variable {
	flag, rest, _ := strings.Cut(line, " ")
	fields := strings.Split(rest, " ")
	v := variable{name: fields[0], isExported: flag == "x"}
	for _, field := range fields[1:] {
		element, _ := url.PathUnescape(field) // fish has escaped it
		v.elements = append(v.elements, element)
	}
	return v
}

func (v variable) assignment() string {
	source := "set -gu -- "
	if v.isExported {
		source = "set -gx -- "
	}
	source += quoted(v.name)
	for _, element := range v.elements {
		source += " " + quoted(element)
	}
	return source + "\n"
}

// resume starts a fish that takes on a state, runs setup, and then runs rewritten text.
func (l *launcher) resume(s State, setup, text string) (*shellhook.Launch, error) {
	var state strings.Builder
	for _, v := range s.variables {
		source := v.assignment()
		if slices.Contains(s.filled, v.name) {
			loading, err := l.rewrite(source, "")
			if err != nil {
				return nil, err
			}
			source = loading
		}
		state.WriteString(source)
	}
	for _, function := range s.functions {
		file, source, _ := strings.Cut(function, "\n")
		header, _, _ := strings.Cut(source, "\n")
		if s.line != "" && strings.Contains(header, " --on-") {
			continue // the prompt's shell goes on handling its events
		}
		// One that cannot be rewritten is refused when it is called.
		if found, err := (rewriter{file: file, catalog: l.run.Catalog}).read(source); err == nil {
			source = found.text
		}
		state.WriteString(source + "\n")
	}
	statePath, err := l.file(state.String() + setup)
	if err != nil {
		return nil, err
	}
	path, err := l.file(text)
	l.Args = slices.Concat([]string{s.program}, initOptions(l.runtime()+"\nsource "+statePath), []string{path}, s.arguments)
	l.Link = &l.run.Link
	return &l.Launch, err
}
