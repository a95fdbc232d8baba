package bash

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// An analysis runs a script in the abstract: it follows where each value could flow, refuses what
// would put one in an argument list or run one as code, and notes the edits that deliver the rest.
// A statement may be visited many times, so every edit is made such that repeating it changes nothing.
type analysis struct {
	vault   shellhook.Store
	runtime *runtime
	err     error
	steps   int

	text  *text
	texts []*text
	// before is run ahead of the script, if not nil.
	before *text
	at     syntax.Node // the current statement
	site   *site

	scope     *scope
	branches  int
	loop      *loop
	unsettled bool
	overrides []override
	// digest sums up the tainted variables and the functions. A call under the same digest has the same result.
	digest       uint64
	everTainted  map[string]bool
	ever         map[string]value // all that each global variable has held
	everything   field
	lastArgument field
	exported     map[string]bool
	exportsAll   bool
	posix        bool // the script may turn on POSIX mode
	nameRefs     bool
	keyed        map[string]bool // associative arrays

	streams streams
	files   map[string]*field

	functions map[string]*function
	bodies    []*body
	traps     []*code
	aliases   map[string]string
	disabled  []string          // the builtins that `enable -n` may have turned into programs
	inherited map[string]string // the source of functions that the hook's shell had
	redefined map[string]*text  // those of them that were analysed

	// assigned holds the names like PENTECT_X that the script itself gives a value.
	assigned map[string]bool
	// shadowed holds those that it gives one for a single command.
	shadowed map[string]bool
	usable   map[bindings.Ref]error
	required map[bindings.Ref]int // handles, and the line of their first use

	stores     bool // pentect has been called, and may have stored more names
	opaque     bool // the script runs text that cannot be seen here
	rehearsals int
	waits      bool
	losesJob   bool // a rewritten redirect changes $!
	background bool
	uses       map[shellhook.Use]int
	trail      trail
}

func newAnalysis(store shellhook.Store, rt *runtime) *analysis {
	return &analysis{
		vault: store, steps: 100_000, runtime: rt, scope: &scope{shell: true}, streams: newStreams(),
		everTainted: map[string]bool{}, ever: map[string]value{}, exported: map[string]bool{}, keyed: map[string]bool{}, files: map[string]*field{},
		redefined: map[string]*text{}, functions: map[string]*function{}, aliases: map[string]string{}, assigned: map[string]bool{},
		shadowed: map[string]bool{}, usable: map[bindings.Ref]error{}, required: map[bindings.Ref]int{}, uses: map[shellhook.Use]int{},
	}
}

// run analyses a whole script and completes its edits.
func (a *analysis) run(t *text) error {
	a.adopt(t)
	if a.before != nil {
		a.adopt(a.before)
		a.enter(a.before)
	}
	a.text, a.trail.text = t, t
	a.list(t.file.Stmts)
	a.trail.at = nil
	a.leftovers()
	for _, t := range a.texts {
		a.text = t
		a.finish()
	}
	a.checkHandles()
	return a.err
}

// adopt prepares for a text that is about to be analysed.
func (a *analysis) adopt(t *text) {
	const stepsPerByte = 4
	a.steps += stepsPerByte * len(t.src)
	a.texts = append(a.texts, t)
	a.posix = a.posix || mentionsPosix(t.src)
	syntax.Walk(t.file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			t.account(span(comment))
		}
		if p, ok := node.(*syntax.ParamExp); ok && p.Short && p.Dollar.IsValid() {
			// The parser has taken the start of such a handle for a parameter's name.
			t.afterDollar = append(t.afterDollar, t.handlesIn(offset(p.Dollar)+1, offset(p.Dollar)+2)...)
		}
		if assign, ok := node.(*syntax.Assign); ok && assign.Name != nil {
			a.runtime.spare(assign.Name.Value)
		}
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, name := range changedBy(t, call.Assigns) {
				a.shadowed[name] = true
			}
		}
		for _, name := range assignedBy(t, node) {
			if strings.HasPrefix(name, bindings.Prefix) {
				a.assigned[name] = true
				a.runtime.spare(name)
			}
		}
		return true
	})
}

func mentionsPosix(text string) bool {
	return strings.Contains(text, "posix") || strings.Contains(text, "POSIXLY_CORRECT")
}

func (t *text) account(start, end int) {
	for _, h := range t.handlesIn(start, end) {
		t.accounted[h.Start] = true
	}
}

// leftovers analyses the code that may run at any moment, traps and functions that nobody calls by name.
func (a *analysis) leftovers() {
	a.branches++
	for name, v := range maps.Clone(a.ever) {
		a.add(name, v)
	}
	for traps, bodies := 0, 0; a.err == nil && (traps < len(a.traps) || bodies < len(a.bodies)); {
		if traps < len(a.traps) {
			a.enter(a.traps[traps].text)
			traps++
			continue
		}
		if b := a.bodies[bodies]; !b.followed {
			a.invoke(b, value{anything()}.unkeyed())
		}
		bodies++
	}
}

// enter analyses nested text in the current scope.
func (a *analysis) enter(t *text) {
	outer, at := a.text, a.at
	a.text = t
	a.list(t.file.Stmts)
	a.text, a.at = outer, at
}

// finish makes the edits that depend on the whole script, and checks that no handle was missed.
func (a *analysis) finish() {
	t := a.text
	for _, h := range t.afterDollar {
		delete(t.accounted, h.Start)
	}
	for _, h := range t.handles {
		if !t.accounted[h.Start] {
			a.refuseAt(h.Start, fault.New(h.Handle.String()+" stands where no value can go", "use a handle in a word, an assignment or a here-document"))
		}
	}
	a.finishHeredocs()
	for _, s := range t.sites {
		s.finish(t)
	}
	for _, g := range t.guards {
		g.finish(t, a.runtime.Marker, len(a.traps) == 0 && !a.opaque)
	}
	if (a.losesJob || a.runtime.keepsJob) && strings.Contains(t.src, "!") {
		keepJob(t)
	}
	a.finishBackquotes()
}

// finishBackquotes turns `…` into $(…) where it holds an edit, since backquotes change what a backslash means.
func (a *analysis) finishBackquotes() {
	t := a.text
	if len(t.edits) == 0 || !strings.Contains(t.src, "`") {
		return
	}
	var edits []int
	for key := range t.edits {
		if c := t.nested[key.start]; key.rank.essential() || (c != nil && c.text.edited()) {
			edits = append(edits, key.start)
		}
	}
	slices.Sort(edits)
	for node := range syntax.Preorder(t.file) {
		sub, ok := node.(*syntax.CmdSubst)
		if !ok || !sub.Backquotes {
			continue
		}
		start, end := span(sub)
		if next, _ := slices.BinarySearch(edits, start+1); next == len(edits) || edits[next] >= end {
			continue
		}
		inner := t.src[start+1 : end-1]
		for _, escape := range []string{`\\`, `\$`, "\\`", `\"`} {
			if strings.Contains(inner, escape) {
				a.refuseAt(start, fault.New("a reference stands in backquotes that also hold "+escape, "write $(…) in place of the backquotes"))
			}
		}
		t.replace(start, start+1, "$( ")
		t.replace(closingOf(sub), end, ")")
	}
}

// closingOf returns where the last backquote stands, or else the comment before it, which a parenthesis would not end.
func closingOf(sub *syntax.CmdSubst) int {
	_, end := span(sub)
	for node := range syntax.Preorder(sub) {
		if comment, ok := node.(*syntax.Comment); ok {
			if from, to := span(comment); to >= end-1 {
				return from
			}
		}
	}
	return end - 1
}

func (a *analysis) checkHandles() {
	if a.err != nil || len(a.required) == 0 {
		return
	}
	refs := slices.SortedFunc(maps.Keys(a.required), func(x, y bindings.Ref) int {
		return cmp.Or(a.required[x]-a.required[y], strings.Compare(x.String(), y.String()))
	})
	reasons, err := a.vault.Usable(refs)
	a.err = cmp.Or(err, cmp.Or(reasons...))
}

// stored reports whether the session holds a value for ref.
func (a *analysis) stored(ref bindings.Ref) bool {
	reason, asked := a.usable[ref]
	if !asked {
		reasons, err := a.vault.Usable([]bindings.Ref{ref})
		a.err = cmp.Or(a.err, err)
		reason = cmp.Or(err, cmp.Or(reasons...))
		a.usable[ref] = reason
	}
	return reason == nil
}

func (a *analysis) refuse(err error) { a.refuseAt(offset(a.at.Pos()), err) }

func (a *analysis) refuseAt(at int, err error) {
	if a.err != nil {
		return
	}
	if strings.Contains(fault.Message(err), holePrefix) {
		err = fault.New(withoutHoles(err.Error(), "PROGRAM"), withoutHoles(fault.Hint(err), "PROGRAM"))
	}
	if a.err = err; len(a.texts[0].newlines) > 0 {
		a.err = fmt.Errorf("line %d: %w", a.text.line(at), err)
	}
}

// mayShow notes that an error message, or a trace under set -x, may put f on stderr.
func (a *analysis) mayShow(f field) {
	if f.taint != clean {
		*a.streams[2] = a.streams[2].with(f.derived(suspect))
	}
}

// use notes, for Explain and the activity log, that f's values reach a program.
func (a *analysis) use(f field, program, channel string) {
	if f.taint != secret {
		return
	}
	a.mayShow(f)
	program = withoutHoles(strings.ReplaceAll(program, unknown, "…"), "…")
	for _, ref := range f.refs {
		use := shellhook.Use{Ref: ref, Line: a.text.line(offset(a.at.Pos())), Program: program, Channel: channel}
		if _, ok := a.uses[use]; !ok {
			a.uses[use] = len(a.uses)
		}
		a.site.describe(ref, program, channel)
	}
}

func (a *analysis) explained() []shellhook.Use {
	return slices.SortedFunc(maps.Keys(a.uses), func(x, y shellhook.Use) int {
		return cmp.Or(x.Line-y.Line, a.uses[x]-a.uses[y])
	})
}

// named returns how a message names the values in f.
func named(f field) string {
	if len(f.refs) == 0 {
		return "a secret"
	}
	return f.refs[0].Label()
}
