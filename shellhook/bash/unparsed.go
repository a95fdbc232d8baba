package bash

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

// unparsed follows text that the parser takes for a literal, and in which bash expands parameters and runs commands.
// It returns the taint of the variables in it. It refuses what would need a rewrite: a binding, or a value in a command.
func (a *analysis) unparsed(text, place string) (f field) {
	for name := range parametersIn(text) {
		if _, isBinding := a.bindingNamed(name); isBinding {
			a.refuse(fault.New(name+" stands in "+place, "assign it to a variable first"))
		}
		f = f.with(a.get(name).any())
	}
	if f.taint == secret && (strings.Contains(text, "`") || strings.Contains(text, "$(") || startsProcess(text)) {
		a.refuse(fault.New(named(f)+" could reach a command in "+place, "run that command first, and keep its output in a variable"))
	}
	return f
}

func startsProcess(text string) bool {
	return strings.Contains(text, "<(") || strings.Contains(text, ">(")
}

// parametersIn yields the name after each dollar sign, with positionals for $1, $@ and $*.
func parametersIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, rest := range strings.Split(text, "$")[1:] {
			rest = strings.TrimLeft(rest, "{!#")
			name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return syntax.ValidName("_" + string(r)) }))]
			if strings.IndexAny(rest, "123456789@*") == 0 {
				name = positionals
			}
			if name != "" && !yield(name) {
				return
			}
		}
	}
}

// processInOperand covers ${a:-<(command)}, where the parser sees no command.
func (a *analysis) processInOperand(p *syntax.ParamExp) {
	var operands []*syntax.Word
	if p.Exp != nil {
		operands = append(operands, p.Exp.Word)
	} else if p.Repl != nil {
		operands = append(operands, p.Repl.Orig, p.Repl.With)
	}
	for _, w := range operands {
		if w != nil && slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
			lit, ok := part.(*syntax.Lit)
			return ok && startsProcess(lit.Value)
		}) {
			a.unparsed(a.text.source(w), "a process substitution inside ${…}")
		}
	}
}

// checkContinuations refuses a line break between $ and its bracket, after which the parser sees no expansion.
func (a *analysis) checkContinuations(start, end int) {
	const continuation = "\\\n"
	src := a.text.src
	for at := start; at < end; at++ {
		if rest := src[at+1:]; src[at] == '$' && strings.HasPrefix(rest, continuation) && !escaped(src[:at]) {
			for strings.HasPrefix(rest, continuation) {
				rest = rest[len(continuation):]
			}
			if strings.IndexAny(rest[:min(1, len(rest))], "{([") == 0 {
				a.refuseAt(at, fault.New("a line is continued between $ and its bracket", "join the two lines"))
			}
		}
	}
}
