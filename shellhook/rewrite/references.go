package rewrite

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// loaded returns the variable into which a site loads ref. It is never exported.
func loaded(ref bindings.Ref) string { return "__" + ref.Binding() }

// literal rewrites the handles in literal source text.
func (w walker) literal(start, end int) {
	if w.quoting == bare || w.quoting == doubleQuoted || w.quoting == document {
		w.checkContinuations(start, end)
	}
	w.noteMentions(start, end)
	for _, h := range w.handlesIn(start, end) {
		if h.End > end {
			break
		}
		w.accounted[h.Start] = true
		if w.quoting != singleQuoted && w.quoting != quotedDocument && escaped(w.src[:h.Start]) {
			w.refuse(h.Start, fault.New(h.Handle.String()+" follows a backslash", `remove the backslash, or double it`))
		}
		if w.reading == asCode {
			w.references = append(w.references, reference{at: h.Start})
		}
		switch {
		case w.reading != asCode && w.reading != asReference:
			ref := h.Handle.Referent()
			expansion := "${" + loaded(ref) + "?}"
			// A setting that comes from make may be several words, as in cc $(PENTECT_FLAGS).
			splits := w.quoting == bare && ref.IsNamed() && w.store.Holds(ref) && !w.store.IsSecret(ref)
			if !splits {
				expansion = spliced(expansion, w.quoting)
			}
			w.load(ref, h.Start, w.mode(shellhook.Required))
			w.replace(h.Start, h.End, expansion)
		case w.quoting == bare:
			w.replace(h.Start, h.End, Quote(h.Handle.String()))
			w.ownArguments = append(w.ownArguments, w.edits[len(w.edits)-1])
		}
	}
}

// spliced makes an expansion one word in the middle of quoted text.
func spliced(expansion string, q quoting) string {
	switch q {
	case bare:
		return `"` + expansion + `"`
	case singleQuoted:
		return `'"` + expansion + `"'`
	case ansiQuoted:
		return `'"` + expansion + `"$'`
	}
	return expansion
}

// noteMentions counts a binding in literal text as a reference. The text may become code, as for eval
// or python -c, and then gets its value only if this script runs under the gate.
func (w walker) noteMentions(start, end int) {
	if w.reading == asMessage || w.reading == asReference {
		return
	}
	for mention := range shellhook.BindingsIn(w.src[start:end]) {
		if mention.Expanded || w.Calls("pentect") || w.store.Holds(mention.Ref) {
			w.references = append(w.references, reference{at: start + mention.Start})
		}
	}
}

// checkContinuations refuses a line break between $ and its bracket, after which the parser sees no expansion.
func (w walker) checkContinuations(start, end int) {
	const continuation = "\\\n"
	for at := start; at < end; at++ {
		rest := w.src[at+1:]
		if w.src[at] != '$' || !strings.HasPrefix(rest, continuation) || escaped(w.src[:at]) {
			continue
		}
		for strings.HasPrefix(rest, continuation) {
			rest = rest[len(continuation):]
		}
		if strings.IndexAny(rest[:min(1, len(rest))], "{([") == 0 {
			w.refuse(at, fault.New("a line is continued between $ and its bracket", "join the two lines"))
		}
	}
}

func (w walker) mode(otherwise shellhook.Mode) shellhook.Mode {
	switch {
	case w.integer:
		return shellhook.Integer
	case otherwise == shellhook.Required && w.to.channel == shellhook.ViaEnvironment:
		return shellhook.InEnvironment
	}
	return otherwise
}

// load has the current site load ref.
func (w walker) load(ref bindings.Ref, at int, mode shellhook.Mode) {
	w.site.need(shellhook.Need{Ref: ref, Mode: mode})
	w.references = append(w.references, reference{at, ref})
	if !ref.IsNamed() && !w.requiredSeen[ref] {
		w.requiredSeen[ref] = true
		w.required = append(w.required, ref)
	}
	w.use(ref, w.to)
	if w.to.channel == shellhook.ViaShell {
		w.use(ref, w.reader) // printf's reader says more than printf
	}
}

// use notes, for show-bindings and the activity log, that a value reaches a program.
func (w walker) use(ref bindings.Ref, to destination) {
	if to.program == "" || to.channel == "" {
		return
	}
	w.uses = append(w.uses, shellhook.Use{Ref: ref, Line: w.line(offset(w.stmt.Pos())), Program: to.program, Channel: to.channel})
	if w.site.to.program == "" || w.site.to.channel == shellhook.ViaShell || w.site.to.channel == shellhook.ViaVariable {
		w.site.to = to
	}
}

// bindingNamed returns the reference that a variable stands for. A name that the script assigns, and
// the session does not know, is just one of the script's variables.
func (s *Script) bindingNamed(name string) (bindings.Ref, bool) {
	ref, ok := bindings.ParseVariable(name)
	return ref, ok && (s.names.assigned[name] == 0 || s.store.Holds(ref))
}

func (t *text) isPlainExpansion(p *syntax.ParamExp) bool {
	written := strings.ReplaceAll(t.source(p), "\\\n", "")
	return written == "$"+p.Param.Value || written == "${"+p.Param.Value+"}"
}

// binding rewrites an expansion if it is a reference.
func (w walker) binding(p *syntax.ParamExp) bool {
	ref, ok := w.bindingNamed(p.Param.Value)
	if !ok {
		return false
	}
	start, end := span(p)
	plain := w.isPlainExpansion(p)
	continued := strings.Repeat("\\\n", strings.Count(w.src[start:end], "\n"))
	if plain && w.reading == asReference {
		w.keepReference(ref, start, end)
		return true
	}
	if p.Excl || (p.Exp != nil && p.Exp.Op == syntax.OtherParamOps && p.Exp.Word.Lit() == "P") {
		w.refuseAsCode(ref, start, w.source(p))
	}
	mode := shellhook.Required
	switch {
	case !plain:
		w.rename(p, loaded(ref))
		if hasDefault(p) {
			mode = shellhook.Optional
		}
	case w.lazy:
		w.replace(start, end, "${"+loaded(ref)+"-$(__pentect_abort missing "+ref.Binding()+")}"+continued)
		mode = shellhook.Optional
	default:
		w.replace(start, end, "${"+loaded(ref)+"?}"+continued)
		mode = w.mode(mode)
	}
	w.load(ref, start, mode)
	return true
}

// keepReference quotes a binding, so that pentect gets the reference and not its value.
func (w walker) keepReference(ref bindings.Ref, start, end int) {
	written := "${" + ref.Binding() + "}"
	if !ref.IsNamed() {
		written = ref.String()
	}
	if w.quoting == bare {
		w.replace(start, end, Quote(written))
	} else {
		w.replace(start, end, `"`+Quote(written)+`"`)
	}
	w.ownArguments = append(w.ownArguments, w.edits[len(w.edits)-1])
}

func hasDefault(p *syntax.ParamExp) bool {
	return p.IsSet || (p.Exp != nil && strings.ContainsAny(p.Exp.Op.String(), "-+="))
}

// bareBinding rewrites a binding that is named without a dollar sign, as in arithmetic or after -v.
func (w walker) bareBinding(word *syntax.Word) bool {
	name, _ := w.static(word)
	ref, ok := w.bindingNamed(name)
	if ok {
		start, end := span(word)
		w.replace(start, end, loaded(ref))
		w.load(ref, start, w.mode(shellhook.Optional))
	}
	return ok
}

// exportBinding rewrites `export PENTECT_X`.
func (w walker) exportBinding(assign *syntax.Assign) {
	ref, ok := w.bindingNamed(assign.Name.Value)
	if ok {
		at := offset(assign.End())
		w.insert(at, afterWord, `="${`+loaded(ref)+`?}"`)
		w.sending("export", shellhook.ViaEnvironment).load(ref, at, shellhook.Required)
		w.noteAssignment(assign.Name.Value, w.stmt.Cmd)
	}
}

// guardBindings makes each stored binding end the script if the statement expands it by a computed name, as ${!name} can.
func (w walker) guardBindings() {
	if w.site.guards || w.isZsh() {
		return
	}
	w.site.guards = true
	w.noteComputedName()
	w.site.calls = append(w.site.calls, func() string {
		own := slices.DeleteFunc(slices.Sorted(maps.Keys(w.names.assigned)), func(name string) bool {
			return !strings.HasPrefix(name, bindings.Prefix)
		})
		return "__pentect_guard " + Quote(strings.Join(own, " "))
	})
}

func (w walker) noteComputedName() {
	if strings.Contains(w.src, bindings.Prefix) && w.mentionsPrefixAlone() {
		w.references = append(w.references, reference{at: offset(w.stmt.Pos())})
	}
}

// mentionsPrefixAlone reports whether the text has the makings of a binding's name, as in PENTECT_$name.
func (s *Script) mentionsPrefixAlone() bool {
	return slices.ContainsFunc(strings.Split(s.src, bindings.Prefix)[1:], func(rest string) bool {
		return strings.IndexAny(rest, `$"'%`) == 0
	})
}

// wholeReference returns a secret that is sure to be in a word, all of it.
func (s *Script) wholeReference(word *syntax.Word) (bindings.Ref, bool) {
	return s.firstWhole(word, s.store.IsSecret)
}

func (s *Script) firstWhole(word *syntax.Word, counts func(bindings.Ref) bool) (ref bindings.Ref, found bool) {
	consider := func(candidate bindings.Ref) {
		if !found && counts(candidate) {
			ref, found = candidate, true
		}
	}
	s.pieces(word.Parts, bare, func(literal string) {
		for h := range bindings.FindHandles([]byte(literal)) {
			consider(h.Handle.Referent())
		}
	}, func(part syntax.WordPart) {
		p, ok := part.(*syntax.ParamExp)
		if !ok || p.Param == nil || !s.isPlainExpansion(p) {
			return
		}
		if held, ok := s.names.surely[p.Param.Value]; ok {
			consider(held)
		} else if bound, ok := bindings.ParseVariable(p.Param.Value); ok && s.names.assigned[p.Param.Value] == 0 {
			consider(bound)
		}
	})
	return ref, found
}

func (s *Script) account(start, end int) {
	for _, h := range s.handlesIn(start, end) {
		s.accounted[h.Start] = true
	}
}

// checkHandles refuses a handle that the walk has missed, and one whose value cannot be had.
func (s *Script) checkHandles() {
	for _, h := range s.handles {
		if !s.accounted[h.Start] {
			s.references = append(s.references, reference{at: h.Start})
			s.refuse(h.Start, fault.New(h.Handle.String()+" stands where no value can go", "use a handle in a word, an assignment or a here-document"))
		}
	}
	if s.refusal == nil {
		s.refusal = s.store.Usable(s.required)
	}
}
