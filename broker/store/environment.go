package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"pentect/bindings"
	"pentect/broker/vault"
	"pentect/internal/dotenv"
)

var errNotAsked = errors.New("the value refers to a variable, which the next pentect command will look up")

// Variable is an environment variable of the user's.
type Variable struct {
	Name  string
	Value []byte
	Set   bool
}

// environment holds the variables that a stack's files refer to. The broker has none of the user's, so each comes
// from the command that imported the files or, after an edit, from the next one. It then stays as it is, so that
// commands in two terminals do not move a name back and forth.
type environment struct {
	// known maps a variable that is not set to nil.
	known map[string]*vault.Sealed
	// wanted are those to ask the next command for.
	wanted map[string]bool
	// remembered are those that the values depend on, as the pointers keep them.
	remembered map[string]variablePointer
}

func (env *environment) lookup(v *vault.Vault, name string) ([]byte, error) {
	sealed, known := env.known[name]
	switch {
	case !known && env.remembered[name].Secret:
		return nil, fmt.Errorf("the variable %s was set for the import, and is not now", name)
	case !known:
		return nil, errNotAsked
	case sealed == nil:
		return nil, dotenv.ErrUnset
	}
	values, err := v.Open(*sealed)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (env *environment) learn(v *vault.Vault, variable Variable) {
	if env.known == nil {
		env.known = map[string]*vault.Sealed{}
	}
	env.known[variable.Name] = nil
	if variable.Set {
		env.known[variable.Name] = new(v.Seal(variable.Value))
	}
	delete(env.wanted, variable.Name)
}

func (env *environment) sealed() (all []vault.Sealed) {
	for _, sealed := range env.known {
		if sealed != nil {
			all = append(all, *sealed)
		}
	}
	return all
}

// note takes in what an evaluation of files asked for, and reports whether the pointers have changed.
func (env *environment) note(files []*dotenv.File, answers map[question]answer) bool {
	inBraces := map[string]bool{}
	for _, file := range files {
		for name, braced := range file.Variables() {
			inBraces[name] = inBraces[name] || braced
		}
	}
	remembered, missing := map[string]variablePointer{}, false
	for q, a := range answers {
		_, known := env.known[q.variable]
		switch {
		case q.variable == "":
		case !known:
			missing = true
			if env.remembered[q.variable].Secret {
				remembered[q.variable] = variablePointer{Secret: true}
			}
		case a.value.Secret:
			remembered[q.variable] = variablePointer{Secret: true}
		case a.err == nil:
			remembered[q.variable] = variablePointer{Set: true, Value: slices.Clone(a.value.Text)}
		case inBraces[q.variable]:
			remembered[q.variable] = variablePointer{}
		}
	}
	// All are asked for at once, since one that is missing keeps the evaluation from reaching the others.
	env.wanted = map[string]bool{}
	for name := range inBraces {
		_, known := env.known[name]
		_, isBinding := bindings.ParseVariable(name)
		if missing && !known && !isBinding {
			env.wanted[name] = true
		}
	}
	changed := !maps.EqualFunc(remembered, env.remembered, variablePointer.equal)
	env.remembered = remembered
	return changed
}

// askAgain keeps asking for a variable whose lack has left a name without a value, so that exporting it is enough.
func (env *environment) askAgain(problem error) {
	unset, ok := errors.AsType[*dotenv.UnsetError](problem)
	if !ok {
		return
	}
	if sealed, known := env.known[unset.Name]; known && sealed == nil {
		env.wanted[unset.Name] = true
	}
}

// WantedVariables returns the variables that Supply is waiting for.
func (s *Store) WantedVariables() (names []string) {
	s.lock()
	defer s.mu.Unlock()
	for _, st := range s.stacks {
		names = slices.AppendSeq(names, maps.Keys(st.environment.wanted))
	}
	return names
}

// Supply answers WantedVariables. The names get their values at the next Refresh.
func (s *Store) Supply(variables []Variable) {
	s.lock()
	defer s.mu.Unlock()
	for _, st := range s.stacks {
		env := &st.environment
		for _, variable := range variables {
			_, known := env.known[variable.Name]
			// A secret is not remembered across a restart. Until a command has it, no default may take its place.
			news := variable.Set || !known && !env.remembered[variable.Name].Secret
			if env.wanted[variable.Name] && news {
				env.learn(s.vault, variable)
				st.stale = true
			}
		}
	}
}
