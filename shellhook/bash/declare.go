package bash

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A declaration is what the options of declare, local, export and their kin ask for.
type declaration struct {
	local, exports, refers, array, keyed, integer, prints, functions bool
}

func (a *analysis) newDeclaration(builtin string) declaration {
	inFunction := !a.scope.shell && !a.scope.temporary
	return declaration{local: inFunction && builtin != "export" && builtin != "readonly", exports: builtin == "export"}
}

func (d *declaration) option(builtin, option string) {
	has := func(letters string) bool { return option[0] == '-' && strings.ContainsAny(option, letters) }
	d.local = d.local && !has("g")
	d.exports = d.exports || has("x")
	d.array = d.array || has("aA")
	d.keyed = d.keyed || has("A")
	d.integer = d.integer || has("i")
	d.prints = d.prints || has("p")
	d.functions = d.functions || has("fF")
	if builtin == "export" {
		d.exports = !has("n")
	} else {
		d.refers = d.refers || has("n")
	}
}

func isOption(f field) bool {
	return f.known() && len(f.text) > 1 && (f.text[0] == '-' || f.text[0] == '+')
}

func (a *analysis) declare(clause *syntax.DeclClause) {
	builtin := clause.Variant.Value
	d := a.newDeclaration(builtin)
	operands := 0
	for _, arg := range clause.Args {
		if arg.Name != nil {
			operands++
			a.declareNamed(d, arg)
			continue
		}
		fields, _ := a.fields(arg.Value, context{})
		a.use(fields.any(), builtin, viaVariable)
		operands += a.declareWords(builtin, &d, fields)
	}
	a.declared(d, operands)
}

// declareWords follows operands that are only strings until the builtin reads them.
func (a *analysis) declareWords(builtin string, d *declaration, words value) (operands int) {
	for _, f := range words {
		if isOption(f) {
			d.option(builtin, f.text)
			continue
		}
		operands++
		left, right, assigns := strings.Cut(f.text, "=")
		name, _ := variableNamed(field{text: strings.TrimSuffix(left, "+")})
		a.attributes(*d, name)
		if f.text = right; assigns || f.taint != clean {
			a.checkListText(*d, f)
			a.declareValue(*d, name, f)
		}
	}
	return operands
}

func (a *analysis) declared(d declaration, operands int) {
	if d.functions && d.exports {
		a.runtime.exportsFunctions = true
	}
	if operands == 0 && !d.functions {
		a.listsVariables()
	}
}

func (a *analysis) listsVariables() {
	a.site.forgets = true
	a.write(a.everything.derived(secret))
}

func (a *analysis) declareNamed(d declaration, arg *syntax.Assign) {
	name := arg.Name.Value
	if arg.Naked && d.local && !d.prints && !d.functions && a.scope.vars[name] == nil {
		a.setLocal(name, value{})
	}
	ref, isBinding := a.bindingNamed(name)
	switch {
	case arg.Naked && isBinding && d.exports && !a.assigned[name]:
		at := offset(arg.End())
		a.text.insert(at, afterWord, `="${`+loaded(ref)+`?}"`)
		a.reference(ref, at, required)
		a.use(valueOf(ref), "export", viaEnvironment)
		a.set(name, scalar(valueOf(ref)))
	case arg.Naked && d.refers:
		a.declareValue(d, name, anything()) // its first assignment, or a loop, says what it refers to
	case arg.Naked:
	case d.refers:
		a.declareValue(d, name, a.word(arg.Value, context{}))
	case d.integer && arg.Value != nil:
		a.declareValue(d, name, a.word(arg.Value, context{integer: true}))
	default:
		a.keyed[name] = a.keyed[name] || d.keyed
		if d.array && arg.Value != nil {
			a.checkListText(d, a.word(arg.Value, context{}))
		}
		a.assign(arg, d.local && arg.Index == nil)
	}
	a.attributes(d, name)
}

// checkListText covers `declare -a list='(…)'`, which bash reads as code.
func (a *analysis) checkListText(d declaration, f field) {
	if d.array && strings.HasPrefix(f.text, "(") {
		a.refuseAsCode(f.with(a.unparsed(f.text, "the text of an array")), "declare -a")
	}
}

func (a *analysis) declareValue(d declaration, name string, f field) {
	if d.refers {
		a.nameRefs, name = true, pointsTo+name
		if mentions(f.text) {
			a.unseen()
		}
	}
	if d.local && name != anyVariable {
		a.setLocal(name, scalar(f))
	} else {
		a.set(name, scalar(f))
	}
}

func (a *analysis) attributes(d declaration, name string) {
	a.keyed[name] = a.keyed[name] || d.keyed
	switch {
	case d.functions:
	case d.prints:
		a.write(a.get(name).any().derived(secret))
	case d.exports:
		a.exported[name] = true
		a.export(a.lookup(a.target(name)).any())
	}
}
