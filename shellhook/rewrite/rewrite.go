// Package rewrite edits the text of bash and zsh, so that each statement loads its own values just before it runs,
// and each program starts through the gate. It does not follow where a value goes: the gate sees the real arguments.
//
// The edits only add text, on the same lines. Leaving out what keeps $? and $_ as they were,
//
//	tool --url "$url" <<<"$PENTECT_TOKEN"
//
// becomes
//
//	{ __pentect_load stdin:tool '!PENTECT_TOKEN'; __pentect_check __pentect_7 fork: aw 'tool --url "$url"'; } 2>/dev/null
//	${__pentect_7[@]+"${__pentect_7[@]}"} tool --url "$url" < <(printf '%s\n' "${__PENTECT_TOKEN?}")
//
// The check leaves __pentect_7 empty if the arguments are clean, and the shell then runs the command as it was written.
// Otherwise it holds the name of a function that hands the command to Pentect. Each shell defines these functions;
// bash's runtime.bash states their contracts.
package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/shellhook"
)

// Options say where a text runs.
type Options struct {
	Language syntax.LangVariant
	// File is the name of the file that the text is a copy of, if any.
	File string
	// Variables are those in the environment that hold a value.
	Variables map[string]bindings.Ref
	// Filled are the variables of a prompt's shell that hold a handle, and the functions that read one.
	Filled []string
	// StartsFile is set for a typed line that reaches a file with a reference. It reports whether a command may run that.
	StartsFile func(args []string) bool
	// Defines reports whether something outside the text may make name a function. If nil, anything may.
	Defines func(name string) bool
	// ExecsLast is set for text given with -c, whose last command takes the shell's place.
	ExecsLast bool
	// SharesStdin is set for a script on stdin, whose commands can read its later lines as data.
	SharesStdin bool
	// Renames maps the special parameters that would be wrong in this shell, such as $, to the variables that stand for them.
	Renames map[string]string

	// The rest is for zsh. Respell has the shell itself spell text that the parser cannot read.
	Respell func(text string) (string, error)
	// AliasesExpanded is set if the shell has written out the aliases that it knew.
	AliasesExpanded bool
	// FilesInMemory is set if the shell's temporary files are.
	FilesInMemory bool

	isEval, isFunction, sourcesGlobalAlias bool
}

// A Script is a text that has been read and edited.
type Script struct {
	*text
	options Options
	store   *shellhook.Catalog
	names   names
	depth   int

	sites    []*site
	heredocs []*heredoc
	// accounted holds the offsets of the handles that stand where they may.
	accounted map[int]bool
	// required holds the handles whose values the text needs, and requiredSeen the same as a set.
	required     []bindings.Ref
	requiredSeen map[bindings.Ref]bool

	references  []reference
	assignments []assignment
	reads       []read
	uses        []shellhook.Use
	// ownArguments are the edits that keep references for pentect itself.
	ownArguments []edit
	// passesStatuses is set if a function that the text calls may read PIPESTATUS.
	passesStatuses bool
	// needsGate is set once a program could get an argument that is not in the text.
	needsGate bool
	// breaksPin is set if checkPins has refused a command. That holds also for text with no reference.
	breaksPin bool
	// handsOnText is set once a command runs or fills in text that is not written in this one.
	handsOnText bool
	// addsJobs is set once an edit starts a process substitution, which changes $!.
	addsJobs bool
	output   output
	refusal  error
}

// A reference is a place at which the text needs a value, itself or in code that it hands on.
type reference struct {
	at int
	// ref is set if the shell itself expands it there.
	ref bindings.Ref
}

// New reads and edits source. Its error is a syntax error; Err has the other reasons not to run it.
func New(source string, store *shellhook.Catalog, options Options) (*Script, error) {
	store.Expect(source)
	return newScript(source, store, options, 1, 0)
}

func newScript(source string, store *shellhook.Catalog, options Options, firstLine, depth int) (*Script, error) {
	t, err := parseWith(source, options, firstLine)
	// Text for -c or eval is parsed whole, before any alias in it is defined.
	if err == nil && t.isZsh() && !options.ExecsLast && !options.isEval {
		if deferred, changed := t.deferAfterGlobalAliases(options.sourcesGlobalAlias); changed {
			t, err = parse(deferred, options.Language, firstLine)
		}
	}
	if err != nil {
		return nil, err
	}
	s := &Script{text: t, options: options, store: store, depth: depth, accounted: map[int]bool{}, requiredSeen: map[bindings.Ref]bool{}}
	s.readNames()
	s.passesStatuses = s.Calls("source") || s.Calls(".") || strings.Contains(strings.ToUpper(source), "PIPESTATUS")
	w := walker{Script: s, topLevel: true}
	if options.isEval && !s.IsEmpty() {
		w.opens = t.file.Stmts[0]
	}
	w.list(t.file.Stmts)
	s.finishHeredocs()
	for _, site := range s.sites {
		site.finish(t)
	}
	s.keepJob()
	s.checkHandles()
	return s, nil
}

// Refers reports whether the text has a reference.
func (s *Script) Refers() bool { return len(s.references) > 0 }

// Err returns why none of the text may run.
func (s *Script) Err() error { return cmp.Or(s.store.Err(), s.refusal) }

// Source returns the text without its edits.
func (s *Script) Source() string { return s.src }

// Render returns the edited text.
func (s *Script) Render() string { return s.render() }

// IsEmpty reports whether the text has no statement.
func (s *Script) IsEmpty() bool { return len(s.file.Stmts) == 0 }

// IsOneList reports whether the text is one foreground statement, such as a && b.
func (s *Script) IsOneList() bool { return len(s.file.Stmts) == 1 && !s.file.Stmts[0].Background }

// Calls reports whether the text has a command of that name.
func (s *Script) Calls(name string) bool { return s.names.commands[name] }

// Uses says where each value is first put.
func (s *Script) Uses() []shellhook.Use {
	seen := map[shellhook.Use]bool{}
	uses := slices.DeleteFunc(slices.Clone(s.uses), func(use shellhook.Use) bool {
		repeated := seen[use]
		seen[use] = true
		return repeated
	})
	slices.SortStableFunc(uses, func(a, b shellhook.Use) int { return a.Line - b.Line })
	return uses
}

func (s *Script) refuse(at int, err error) {
	if s.refusal != nil {
		return
	}
	s.refusal = err
	if len(s.newlines) > 0 || s.firstLine > 1 {
		s.refusal = fmt.Errorf("line %d: %w", s.line(at), err)
	}
}
