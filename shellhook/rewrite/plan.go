package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/shellhook"
)

// A Plan says how a command's script runs.
type Plan struct {
	// Parsed is nil if there was no need to parse the text, or it failed and need not.
	Parsed *Script
	// Gated is set if the edited text must run, and not the original.
	Gated bool
	// Precaution is set if that is only in case it comes upon a reference, as in a file whose name is computed.
	Precaution bool
}

// maxUnneeded is the longest text that is parsed only to learn whether it writes data.
const maxUnneeded = 64 << 10

// NewPlan decides whether a script runs under the gate. It does if it has a secret: a reference, its own or
// in a file that it runs, or a value that comes some other way to text which Pentect was given.
func NewPlan(cmd shellhook.Command, script shellhook.Script, catalog *shellhook.Catalog, options Options) (Plan, error) {
	given := script.HasSecrets(cmd)
	mayRefer := given || script.Reach.Refers || shellhook.Mentions(script.Text)
	if !mayRefer && !script.Reach.Unforeseen && len(script.Text) > maxUnneeded {
		return Plan{}, nil
	}
	catalog.Expect(script.Reach.Sourced...)
	options.Variables, options.Defines = cmd.Variables, script.Reach.Defines
	options.sourcesGlobalAlias = slices.ContainsFunc(script.Reach.Sourced, definesGlobalAlias)
	onStdin := script.Source == shellhook.FromStdin && script.Consumed
	options.SharesStdin = onStdin && !given
	options.ExecsLast = script.Source == shellhook.FromArgument
	s, err := New(shellhook.Normalized(script.Text), catalog, options)
	switch {
	case err != nil && mayRefer:
		return Plan{}, err
	case err != nil:
		return Plan{}, nil
	}
	plan := Plan{Parsed: s}
	if script.Source == shellhook.FromFile {
		s.payload = "" // the script finds it in its own file
	}
	switch {
	// Text on stdin may have a secret written in it.
	case s.Refers() || script.Reach.Refers || len(s.ownArguments) > 0 || s.breaksPin || (given && (s.needsGate || onStdin)):
		plan.Gated = true
		return plan, s.Err()
	case script.Guessed || s.Err() != nil:
	case script.Reach.Unforeseen && s.handsOnText, script.Source == shellhook.FromArgument && s.handsOnText:
		plan.Gated, plan.Precaution = true, true
	case shellhook.Mentions(script.Text) && shellhook.TextStartsFile(script.Text, shellhook.Here()):
		plan.Gated, plan.Precaution = true, true // it may write a script with a reference, and then run that
	}
	return plan, catalog.Err()
}

// Untouched prepares a command whose script runs as it is.
func (p Plan) Untouched(cmd shellhook.Command, script shellhook.Script) (*shellhook.Launch, error) {
	launch, err := shellhook.Untouched(cmd, script)
	if p.Parsed != nil && err == nil {
		p.Parsed.DescribeOutput(launch)
	}
	return launch, err
}

// Explain says where each value of a text is first put.
func Explain(text string, run shellhook.Run, options Options) ([]shellhook.Use, error) {
	if len(text) <= shellhook.MaxScriptSize && !shellhook.Mentions(text) {
		return nil, nil
	}
	options.Defines = shellhook.Follow(text, "", nil, run.Place).Defines
	s, err := New(shellhook.Normalized(text), run.Catalog, options)
	if err != nil {
		return nil, err
	}
	if !s.Refers() {
		return nil, nil
	}
	return s.Uses(), s.Err()
}

// Code rewrites the text of eval, source or trap. isValid asks the real shell about text that does not parse.
func Code(code shellhook.Code, catalog *shellhook.Catalog, options Options, isValid func(text string) bool) (string, error) {
	text, where := code.Text, code.Kind
	if code.Kind == "source" {
		text, where = shellhook.Normalized(text), code.Name
	}
	if code.Kind == "function" && code.Name != "" {
		where = "a function from " + code.Name
	}
	options.isFunction = code.Kind == "function"
	options.isEval = code.Kind == "eval"
	s, err := New(text, catalog, options)
	failure := ""
	if err != nil && !errors.Is(err, shellhook.ErrTooLong) && !isValid(text) {
		// Scripts try out syntax with eval. The shell would run what comes before the error, and then fail.
		failure = "\n__pentect_syntax_error " + QuoteLine(where+": "+err.Error())
		s, err = New(validStart(text, options.Language), catalog, options)
	}
	if err == nil {
		err = s.Err()
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", where, err)
	}
	start := "{ __pentect_resume && :; } 2>/dev/null; "
	switch signals := strings.Fields(strings.ToUpper(code.Name)); {
	case code.Kind == "trap" && (slices.Contains(signals, "EXIT") || slices.Contains(signals, "0")):
		start = `{ __pentect_exiting "$_" && : "$_"; } 2>/dev/null; `
	case code.Kind == "trap", code.Kind == "function":
		start = ""
	case s.IsEmpty():
		start = "{ __pentect_resume || :; } 2>/dev/null; "
	}
	return start + s.Render() + failure, nil
}

// validStart returns the lines of a text that come before its first statement with a syntax error.
func validStart(source string, language syntax.LangVariant) string {
	t := &text{src: source, language: language}
	t.index()
	end := 0
	for s, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(string(t.disguised("@@")))) {
		if err != nil {
			break
		}
		if last := min(len(source), offset(s.End())); strings.HasPrefix(source[last:], "\n") {
			end = last + len("\n")
		}
	}
	return source[:end]
}
