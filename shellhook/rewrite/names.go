package rewrite

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
)

// names is what a text says about its variables and commands, wherever it says so.
type names struct {
	// assigned counts the places that give each variable a lasting value.
	assigned map[string]int
	// values holds the words that are assigned to each variable, where that is the whole assignment.
	values map[string][]*syntax.Word
	// holds maps a variable to the references that are assigned to it, directly or by way of other variables.
	holds map[string][]bindings.Ref
	// surely maps a variable to the reference that it is known to hold whole by now.
	surely              map[string]bindings.Ref
	functions, commands map[string]bool
	// shadowed holds the builtins that `alias` or `enable -n` may turn into programs.
	shadowed map[string]bool
}

func (s *Script) readNames() {
	n := names{
		assigned: map[string]int{}, holds: map[string][]bindings.Ref{}, surely: map[string]bindings.Ref{},
		functions: map[string]bool{}, commands: map[string]bool{}, shadowed: map[string]bool{}, values: map[string][]*syntax.Word{},
	}
	for variable, ref := range s.options.Variables {
		n.holds[variable] = []bindings.Ref{ref}
	}
	for node := range syntax.Preorder(s.file) {
		for _, name := range s.assignedBy(node) {
			n.assigned[name]++
			if value := valueGiven(node, name); value != nil {
				n.values[name] = append(n.values[name], value)
			}
		}
		switch node := node.(type) {
		case *syntax.Comment:
			s.account(span(node))
		case *syntax.FuncDecl:
			for _, name := range functionNames(node) {
				n.functions[name] = true
			}
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				n.holds[node.Name.Value] = union(n.holds[node.Name.Value], n.heldIn(s.text, node))
			}
		case *syntax.CallExpr:
			n.readCall(s.text, node.Args)
		}
	}
	s.names = n
}

// valueGiven returns the word of name=word in a command that has no other assignment.
func valueGiven(node syntax.Node, name string) *syntax.Word {
	var assigns []*syntax.Assign
	switch node := node.(type) {
	case *syntax.CallExpr:
		assigns = node.Assigns
	case *syntax.DeclClause:
		assigns = node.Args
	}
	if len(assigns) != 1 || assigns[0].Name == nil || assigns[0].Name.Value != name {
		return nil
	}
	return assigns[0].Value
}

func (n names) readCall(t *text, words []*syntax.Word) {
	if len(words) == 0 {
		return
	}
	command := words[0].Lit()
	n.commands[command] = true
	if command != "alias" && command != "enable" && command != "disable" {
		return
	}
	for _, word := range words[1:] {
		name, _, _ := strings.Cut(t.source(word), "=")
		n.shadowed[strings.Trim(name, `'"`)] = true
	}
}

// heldIn returns the references that a node expands, and those that its variables may hold.
func (n names) heldIn(t *text, node syntax.Node) (refs []bindings.Ref) {
	for _, h := range t.handlesIn(span(node)) {
		refs = append(refs, h.Handle.Referent())
	}
	syntax.Walk(node, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && !p.Length {
			if ref, isBinding := bindings.ParseVariable(p.Param.Value); isBinding {
				refs = append(refs, ref)
			}
			refs = append(refs, n.holds[p.Param.Value]...)
		}
		_, isCommand := node.(*syntax.Stmt)
		return !isCommand
	})
	return refs
}

// union adds to refs, up to a number that keeps a script of many assignments linear.
func union(refs, more []bindings.Ref) []bindings.Ref {
	const limit = 16
	for _, ref := range more {
		if len(refs) < limit && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func functionNames(decl *syntax.FuncDecl) (all []string) {
	for _, name := range append([]*syntax.Lit{decl.Name}, decl.Names...) {
		if name != nil {
			all = append(all, name.Value)
		}
	}
	return all
}

// assignedBy returns the variables to which a node gives a lasting value.
func (t *text) assignedBy(node syntax.Node) (variables []string) {
	var assigns []*syntax.Assign
	switch node := node.(type) {
	case *syntax.CallExpr:
		if len(node.Args) > 0 {
			return setByBuiltin(node.Args)
		}
		assigns = node.Assigns
	case *syntax.DeclClause:
		assigns = node.Args
	case *syntax.WordIter:
		if node.Name != nil {
			return []string{node.Name.Value}
		}
	case *syntax.ParamExp:
		if node.Param != nil && assignsDefault(node) {
			return []string{node.Param.Value}
		}
	case *syntax.BinaryArithm:
		if word, ok := node.X.(*syntax.Word); ok && hasEffect(node) {
			return []string{word.Lit()}
		}
	case *syntax.UnaryArithm:
		if word, ok := node.X.(*syntax.Word); ok && hasEffect(node) {
			return []string{word.Lit()}
		}
	}
	for _, assign := range assigns {
		if assign.Name == nil || assign.Naked {
			continue
		}
		// PENTECT_X=$PENTECT_X only passes the binding on.
		if assign.Value == nil || strings.Trim(t.source(assign.Value), `"${}`) != assign.Name.Value {
			variables = append(variables, assign.Name.Value)
		}
	}
	return variables
}

func setByBuiltin(words []*syntax.Word) (variables []string) {
	builtin := words[0].Lit()
	switch builtin {
	case "cd", "pushd", "popd":
		return []string{"PWD"}
	case "read", "mapfile", "readarray", "unset", "printf", "print":
	default:
		return nil
	}
	for i, word := range words[1:] {
		isOperand := !strings.HasPrefix(builtin, "print") || words[i].Lit() == "-v"
		if isOperand && syntax.ValidName(word.Lit()) {
			variables = append(variables, word.Lit())
		}
	}
	if len(variables) == 0 && builtin == "read" {
		return []string{"REPLY"}
	}
	return variables
}

func assignsDefault(p *syntax.ParamExp) bool {
	return p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull)
}

// hasEffect reports whether expanding a node changes a variable.
func hasEffect(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ParamExp:
		return assignsDefault(node)
	case *syntax.UnaryArithm:
		return node.Op == syntax.Inc || node.Op == syntax.Dec
	case *syntax.BinaryArithm:
		comparisons := []syntax.BinAritOperator{syntax.Eql, syntax.Neq, syntax.Leq, syntax.Geq}
		return strings.HasSuffix(node.Op.String(), "=") && !slices.Contains(comparisons, node.Op)
	}
	return false
}
