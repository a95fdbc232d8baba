package bindings

import (
	"errors"
	"strings"

	"pentect/internal/dotenv"
	"pentect/internal/envvar"
)

// Prefix starts every binding variable, and Pentect's own variables too.
const Prefix = "PENTECT_"

// Ref refers to a value, either by its handle or by the name it was last stored under.
// Exactly one field is set.
type Ref struct {
	Handle Handle `json:"handle,omitzero"`
	Name   string `json:"name,omitempty"`
}

// Named returns the reference to whatever is stored under a name, in any spelling that Label accepts.
func Named(name string) Ref { return Ref{Name: Label(name)} }

// IsNamed reports whether the value behind r can change.
func (r Ref) IsNamed() bool { return r.Name != "" }

// Label returns the name, or the handle's label.
func (r Ref) Label() string {
	if r.IsNamed() {
		return r.Name
	}
	return r.Handle.Label
}

// Binding returns the name of the variable for r.
func (r Ref) Binding() string {
	if r.IsNamed() {
		return Prefix + r.Name
	}
	return r.Handle.Binding()
}

// String returns the bare name or the handle.
func (r Ref) String() string {
	if r.IsNamed() {
		return r.Name
	}
	return r.Handle.String()
}

// Reserved reports whether variable is one of Pentect's own, which are never references.
func Reserved(variable string) bool {
	switch variable {
	case envvar.Home, envvar.Session, envvar.Profile, envvar.RedactOutput, envvar.NoOutputScan:
		return true
	}
	return strings.HasPrefix(variable, envvar.InternalPrefix)
}

// ParseVariable returns the reference that a variable's name stands for, if it is a binding.
func ParseVariable(variable string) (Ref, bool) {
	body, ok := strings.CutPrefix(variable, Prefix)
	if !ok || Reserved(variable) || !IsVariableName(body) {
		return Ref{}, false
	}
	return parseBare(body), true
}

// ErrNotRef does not quote the text, which may be a value given by mistake.
var ErrNotRef = errors.New("not a reference: give a name such as API_TOKEN, a handle or a binding")

// ParseRef parses the REF of a flag: a handle, a binding with or without its
// $, ${} or $env:, or a bare name.
func ParseRef(text string) (Ref, error) {
	if handle, size := HandleAt([]byte(text)); size > 0 && size == len(text) {
		return handle.Referent(), nil
	}
	variable, expands := strings.CutPrefix(text, "$")
	if expands && strings.HasPrefix(variable, "{") && strings.HasSuffix(variable, "}") {
		variable = variable[1 : len(variable)-1]
	}
	if expands && strings.HasPrefix(strings.ToLower(variable), "env:") {
		variable = variable[len("env:"):]
	}
	if ref, ok := ParseVariable(variable); ok {
		return ref, nil
	}
	if expands || Reserved(text) || !IsName(text) {
		return Ref{}, ErrNotRef
	}
	return parseBare(text), nil
}

// Bare returns the reference as one word that needs no quotes: its binding without the prefix.
func (r Ref) Bare() string { return strings.TrimPrefix(r.Binding(), Prefix) }

// IsName reports whether a value can be stored under s: letters, digits, '_', '.' and '-'.
func IsName(s string) bool { return dotenv.IsKey(s) }

func parseBare(body string) Ref {
	if handle, ok := parseBody([]byte(body)); ok {
		return handle.Referent()
	}
	return Named(body)
}
