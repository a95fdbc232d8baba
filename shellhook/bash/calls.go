package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

// A call is a simple command on one visit of the analysis.
type call struct {
	node *syntax.CallExpr
	// first is the word that names the command, behind any command, builtin or exec.
	first int
	// direct is set when functions are passed over; replaces, by exec; fixed, when exec has options.
	direct, replaces, fixed bool
	// written holds the words from first on as the script has them, or unknown.
	written []string
	words   []argument
	args    value
	// environment holds the values that are assigned before the command's name.
	environment field
}

// An argument is one word of a call, and the fields that it gives.
type argument struct {
	fields value
	list   bool
}

func (c *call) literal() bool { return c.written[0] != unknown }

func (a *analysis) call(node *syntax.CallExpr) {
	if len(node.Args) == 0 {
		for _, assign := range node.Assigns {
			a.assign(assign, false)
		}
		return
	}
	c := a.newCall(node)
	name := c.written[0]
	if name == reportFunction {
		a.words(node.Args[1:2])
		return
	}
	isFunction := !c.direct && a.function(name) != nil
	defer a.keepAssignments(node.Assigns, name)
	if !isFunction && a.runsText(c) {
		return
	}
	a.expand(c, isFunction)
	a.withAssignments(node.Assigns, func() {
		if len(node.Assigns) > 0 {
			c.environment = a.scope.vars[environment].any()
		}
		if len(c.args) > 0 {
			a.dispatch(c)
		}
	})
	if len(c.args) > 0 {
		a.lastArgument = c.args[len(c.args)-1].derived(secret)
	}
}

func (a *analysis) newCall(node *syntax.CallExpr) *call {
	c := &call{node: node}
	for _, w := range node.Args {
		text, ok := a.text.static(w)
		if !ok {
			text = unknown
		}
		c.written = append(c.written, text)
	}
	for len(c.written) > 1 {
		skip := 1
		switch name, next := c.written[0], c.written[1]; {
		case name == "exec":
			for c.replaces = true; skip < len(c.written)-1 && strings.HasPrefix(c.written[skip], "-"); skip++ {
				if c.fixed = c.fixed || c.written[skip] != "--"; strings.HasSuffix(c.written[skip], "a") && skip+2 < len(c.written) {
					skip++
				}
			}
		case name == "command" && (next == "-p" || next == "--") && len(c.written) > 2:
			skip++
		case (name != "command" && name != "builtin") || strings.HasPrefix(next, "-"):
			return c
		}
		c.direct, c.first, c.written = true, c.first+skip, c.written[skip:]
	}
	return c
}

// expand follows the words of a call. Text for another shell, and pentect's own arguments, keep their references.
func (a *analysis) expand(c *call, isFunction bool) {
	words := c.node.Args[c.first:]
	for _, w := range c.node.Args[:c.first] {
		a.refuseAsCode(a.word(w, context{}), "exec")
	}
	program := behindWrappers(c.written)
	verbatim := !isFunction && a.runtime.isSelf(c.written[program])
	shell, runsShell := findShell(c.written)
	runsShell = runsShell && shell.mode == fromArgument && !verbatim && (c.replaces || !isBuiltin(c.written[0]))
	tests := !isFunction && (c.written[0] == "test" || c.written[0] == "[")
	for i, w := range words {
		arg := argument{fields: value{anything()}}
		switch {
		case runsShell && i == shell.operand:
			// It is analysed last, when the variables before the command's name are known.
		case tests && i > 0 && c.written[i-1] == "-v" && a.testedName(w):
		default:
			arg.fields, arg.list = a.fields(w, context{verbatim: verbatim && i > program})
		}
		c.words, c.args = append(c.words, arg), append(c.args, arg.fields...)
	}
	if runsShell {
		a.withAssignments(c.node.Assigns, func() { a.nestedShell(c, shell) })
	}
}

func (a *analysis) dispatch(c *call) {
	name := c.args[0]
	if name.taint == secret {
		a.refuse(fault.New(named(name)+" would be run as a command", "a value is data: give it to a program on stdin or in a variable"))
		return
	}
	if !c.literal() && c.args.tainted() {
		a.guard(c) // the guess at the name may be wrong
	}
	if f := a.function(name.text); f != nil && !c.direct {
		if f.uncertain && c.args.tainted() {
			a.guard(c).anyKind = true
		}
		a.callFunction(f, c.args[1:])
		return
	}
	if text, isAlias := a.aliases[name.text]; isAlias && !c.direct {
		if c.args.any().taint == secret {
			a.refuse(fault.New(named(c.args.any())+" would be an argument of the alias "+name.text, "write the command out, or make the alias a function"))
		}
		a.rehearse(text)
	}
	if isBuiltin(name.text) && !c.replaces {
		if slices.Contains(a.disabled, name.text) && c.args.any().taint == secret {
			a.refuse(fault.New(named(c.args.any())+" would be in the arguments of "+name.text+", which `enable -n` makes a program", "leave the builtin on"))
		}
		a.use(c.args.any(), name.text, viaShell)
		a.builtin(name.text, c.args[1:])
		return
	}
	a.external(c)
}

// withAssignments runs body with the variables that stand before a command's name.
func (a *analysis) withAssignments(assigns []*syntax.Assign, body func()) {
	if len(assigns) == 0 {
		body()
		return
	}
	// Other assignments in body must stay as sure as they are, so this scope is no branch.
	a.push(&scope{temporary: true}, func() {
		exported := a.lookup(environment).any()
		for _, assign := range assigns {
			f := a.word(assign.Value, context{})
			if assign.Append {
				f = value{a.get(assign.Name.Value).any(), f}.joined("")
			}
			a.setLocal(assign.Name.Value, scalar(f))
			if f.taint != clean {
				exported = exported.with(f)
				a.setLocal(environment, scalar(exported))
			}
		}
		body()
	})
}

// keepAssignments follows the variables before a builtin that may outlast it, as in `v=1 export v`.
func (a *analysis) keepAssignments(assigns []*syntax.Assign, builtin string) {
	switch builtin {
	case "declare", "typeset", "local", "export", "readonly":
	default:
		if !a.posix || !isBuiltin(builtin) {
			return
		}
	}
	for _, assign := range assigns {
		if f := a.word(assign.Value, context{}); f.taint != clean {
			a.add(assign.Name.Value, scalar(f))
		}
	}
}

// assign follows name=word, name[i]=word and name=(words).
func (a *analysis) assign(assign *syntax.Assign, local bool) {
	name := assign.Name.Value
	if assign.Array != nil {
		a.assignArray(assign, local)
		return
	}
	key := "0"
	if assign.Index != nil {
		key = a.subscript(name, assign.Index)
	}
	f := a.word(assign.Value, context{})
	a.use(f, name+"=", viaVariable)
	if name == "PS4" {
		a.refuseAsCode(f.with(a.unparsed(f.text, "PS4")), "set -x, from PS4")
	}
	if assign.Append {
		f = value{a.get(name).at(key), f}.joined("")
	}
	v := scalar(f)
	switch v[0].key, v[0].many = key, key == ""; {
	case local:
		a.setLocal(name, v)
	case assign.Index != nil || len(a.lookup(name)) > 1:
		a.add(name, v)
	default:
		a.set(name, v)
	}
}

func (a *analysis) assignArray(assign *syntax.Assign, local bool) {
	name := assign.Name.Value
	elements := value{}
	subscripted := slices.ContainsFunc(assign.Array.Elems, func(e *syntax.ArrayElem) bool { return e.Index != nil })
	for _, e := range assign.Array.Elems {
		if e.Index == nil {
			fields, _ := a.fields(e.Value, context{})
			if subscripted || a.keyed[name] {
				fields = fields.unkeyed()
			}
			elements = append(elements, fields...)
			continue
		}
		f := a.word(e.Value, context{})
		f.key = a.subscript(name, e.Index)
		f.many = f.key == ""
		elements = append(elements, f)
	}
	a.use(elements.any(), name+"=", viaVariable)
	elements = elements.bounded()
	if !subscripted && !assign.Append {
		elements = numbered(elements, 0)
	}
	switch {
	case assign.Append && !subscripted:
		a.extend(name, elements)
	case assign.Append:
		a.add(name, elements)
	case local:
		a.setLocal(name, elements)
	default:
		a.set(name, elements)
	}
}
