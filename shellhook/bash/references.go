package bash

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/internal/fault"
)

// loaded returns the variable into which a site loads ref. It is never exported, and text that the
// analysis has not seen does not know it, so such text cannot use a value that was loaded for another command.
func loaded(ref bindings.Ref) string { return "__" + ref.Binding() }

// mentions reports whether src could hold a reference. Text that does not is never parsed.
func mentions(src string) bool {
	for variable := range bindingWords(src) {
		if !bindings.Reserved(variable.name) {
			return true
		}
	}
	for range bindings.FindHandles([]byte(src)) {
		return true
	}
	return false
}

type bindingWord struct {
	name  string
	start int
}

// bindingWords yields the whole words in s that start like a binding.
func bindingWords(s string) iter.Seq[bindingWord] {
	inName := func(c byte) bool { return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	return func(yield func(bindingWord) bool) {
		for end := 0; ; {
			skip := strings.Index(s[end:], bindings.Prefix)
			if skip < 0 {
				return
			}
			start := end + skip
			for end = start; end < len(s) && inName(s[end]); {
				end++
			}
			if (start == 0 || !inName(s[start-1])) && !yield(bindingWord{s[start:end], start}) {
				return
			}
		}
	}
}

// literal follows literal source text, and rewrites the handles in it.
func (a *analysis) literal(start, end int, c context) field {
	t := a.text
	var f field
	var text strings.Builder
	if c.quoting == bare || c.quoting == doubleQuoted || c.quoting == document {
		a.checkContinuations(start, end)
	}
	for _, h := range t.handlesIn(start, end) {
		if h.End > end {
			break
		}
		a.checkNeighbour(h, c.quoting)
		t.accounted[h.Start] = true
		text.WriteString(unescape(t.src[start:h.Start], c.quoting))
		start = h.End
		if c.verbatim {
			text.WriteString(h.Handle.String())
			if c.quoting == bare {
				t.replace(h.Start, h.End, quote(h.Handle.String()))
			}
			continue
		}
		text.WriteString(unknown)
		f = f.with(a.reference(h.Handle.Ref(), h.Start, c.mode(required)))
		t.replace(h.Start, h.End, spliced("${"+loaded(h.Handle.Ref())+"?}", c.quoting))
	}
	f.text = unescape(t.src[start:end], c.quoting)
	if text.Len() > 0 {
		f.text = text.String() + f.text
	}
	return f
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

func (a *analysis) checkNeighbour(h bindings.Match, q quoting) {
	before := a.text.src[:h.Start]
	if q != singleQuoted && q != quotedDocument && escaped(before) {
		a.refuseAt(h.Start, fault.New(h.Handle.String()+" follows a backslash", `remove the backslash, or double it`))
	}
}

func (c context) mode(otherwise mode) mode {
	if c.integer {
		return integer
	}
	return otherwise
}

// reference has the current site load ref.
func (a *analysis) reference(ref bindings.Ref, at int, m mode) field {
	a.site.need(need{ref, m})
	a.trail.load(a, at)
	if _, ok := a.required[ref]; !ok && !ref.IsNamed() {
		a.required[ref] = a.text.line(at)
	}
	return valueOf(ref)
}

// bindingNamed returns the reference that a variable stands for. A name that the script assigns, and
// the session does not know, is just one of the script's variables.
func (a *analysis) bindingNamed(name string) (bindings.Ref, bool) {
	ref, ok := bindings.ParseVariable(name)
	return ref, ok && (!a.assigned[name] || a.stored(ref))
}

// binding rewrites an expansion if it is a reference.
func (a *analysis) binding(p *syntax.ParamExp, c context) (field, bool) {
	t, name := a.text, p.Param.Value
	ref, ok := a.bindingNamed(name)
	if !ok {
		return field{}, false
	}
	start, end := span(p)
	plain := p.Dollar.IsValid() && (t.src[start:end] == "$"+name || t.src[start:end] == "${"+name+"}")
	if c.verbatim && plain {
		written := "${" + name + "}"
		if !ref.IsNamed() {
			written = ref.String()
		}
		if c.quoting == bare {
			t.replace(start, end, quote(written))
		} else {
			t.replace(start, end, `"`+quote(written)+`"`)
		}
		return field{text: written}, true
	}
	if p.Excl {
		a.refuseAsCode(valueOf(ref), "${!…}")
	}
	m := required
	switch {
	case a.assigned[name], a.shadowed[name]:
		m = own
	case hasDefault(p), plain && c.lazy:
		m = optional
	}
	switch {
	case !plain:
		t.rename(p, loaded(ref), replacement)
	case m == required:
		t.replace(start, end, "${"+loaded(ref)+"?}")
	default:
		t.replace(start, end, "${"+loaded(ref)+"-$(__pentect_abort missing "+ref.Binding()+")}")
	}
	if plain {
		m = c.mode(m)
	}
	return a.reference(ref, start, m).with(a.lookup(name).any()), true
}

func hasDefault(p *syntax.ParamExp) bool {
	return p.Exp != nil && slices.Contains([]syntax.ParExpOperator{
		syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull,
		syntax.AssignUnset, syntax.AssignUnsetOrNull,
	}, p.Exp.Op)
}

// bareVariable follows a variable that is named without a dollar sign.
func (a *analysis) bareVariable(name string, word *syntax.Word, c context) field {
	ref, ok := a.bindingNamed(name)
	if !ok {
		return a.get(name).any()
	}
	start, end := span(word)
	a.text.replace(start, end, loaded(ref))
	return a.reference(ref, start, c.mode(optional))
}

// testedName rewrites the operand of -v if it names a binding.
func (a *analysis) testedName(word *syntax.Word) bool {
	name, _ := a.text.static(word)
	_, ok := a.bindingNamed(name)
	if ok {
		a.use(a.bareVariable(name, word, context{}), "test", viaShell)
	}
	return ok
}

// specialVariable keeps the variables right that the rewrite itself would change.
func (a *analysis) specialVariable(p *syntax.ParamExp) {
	t, rt := a.text, a.runtime
	switch name := p.Param.Value; {
	case name == "PIPESTATUS":
		if at := offset(p.Param.Pos()); !slices.Contains(a.site.pipeStatus, at) {
			a.site.pipeStatus = append(a.site.pipeStatus, at)
		}
	case rt.nested > 0:
	case name == "$" && rt.keepsPID:
		t.rename(p, "__pentect_pid", cosmetic)
	case name == "!" && rt.keepsJob:
		t.rename(p, "__pentect_job", replacement)
	case name == "0" && rt.name != "" && !p.Excl:
		t.rename(p, "BASH_ARGV0", cosmetic) // before bash 5, that does not set $0
	}
}

// assignedBy returns the variables to which a node gives a lasting value.
func assignedBy(t *text, node syntax.Node) (names []string) {
	var assigns []*syntax.Assign
	switch node := node.(type) {
	case *syntax.CallExpr:
		if len(node.Args) == 0 {
			assigns = node.Assigns
		} else if slices.Contains([]string{"read", "mapfile", "readarray", "printf", "unset"}, node.Args[0].Lit()) {
			for i, arg := range node.Args[1:] {
				if node.Args[0].Lit() != "printf" || node.Args[i].Lit() == "-v" {
					names = append(names, arg.Lit())
				}
			}
		}
	case *syntax.DeclClause:
		assigns = node.Args
	case *syntax.WordIter:
		names = append(names, node.Name.Value)
	case *syntax.ParamExp:
		if node.Param != nil && node.Exp != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
			names = append(names, node.Param.Value)
		}
	}
	return append(names, changedBy(t, assigns)...)
}

// changedBy returns the names that are assigned. PENTECT_X=$PENTECT_X only passes the binding on.
func changedBy(t *text, assigns []*syntax.Assign) (names []string) {
	for _, assign := range assigns {
		if assign.Name != nil && !assign.Naked && (assign.Value == nil || strings.Trim(t.source(assign.Value), `"${}`) != assign.Name.Value) {
			names = append(names, assign.Name.Value)
		}
	}
	return names
}
