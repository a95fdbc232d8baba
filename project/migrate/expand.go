package migrate

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/dotenv"
	"pentect/internal/fill"
	"pentect/project/manifest"
)

// assignment is a key's last assignment in one file, with the value that it has in one stack of files.
type assignment struct {
	dotenv.Written
	source *source
	value  []byte
	// built is set if another value went into it.
	built bool
	err   error
}

// reference returns the op:// reference that is the whole value, or "".
func (a *assignment) reference() string {
	if a.Literal || !bytes.HasPrefix(a.Text, []byte("op://")) {
		return ""
	}
	return string(a.Text)
}

// variable is one key of a stack.
type variable struct {
	key, dir string
	// inView has, by label, the stack's variables and those further out that they refer to.
	inView map[string]*variable
	// final gives the value that programs get. shared is the last in a file that is not local, or nil.
	final, shared *assignment
}

// hidden returns the shared assignment if a local one hides a value of its, and else nil.
func (v *variable) hidden() *assignment {
	a := v.shared
	if a == nil || len(a.value) == 0 || a.waitsForReference() || bytes.Equal(a.value, v.final.value) {
		return nil
	}
	return a
}

func (a *assignment) waitsForReference() bool { return bytes.Contains(a.value, []byte(unfetched)) }

// unfetched stands for a reference's value, which init does not ask for.
const unfetched = "pentectUnfetchedReference"

// scope gives a dotenv file what `pentect import` would. It calls every value a secret, so that the expander
// marks each that another went into.
type scope struct {
	client *broker.Client
	// outer has, by key, the variables of the folders above. They come before the environment.
	outer map[string]*variable
}

func (scope) IsSecret(string, []byte) bool { return true }

func (scope) Fetch(int, string, string) (dotenv.Value, error) {
	return dotenv.Value{Text: []byte(unfetched), Secret: true}, nil
}

func (s scope) Lookup(name string) (dotenv.Value, error) {
	if ref, isBinding := bindings.ParseVariable(name); isBinding {
		text, err := s.open(ref)
		return dotenv.Value{Text: text, Secret: true}, err
	}
	if v := s.outer[name]; v != nil {
		return dotenv.Value{Text: v.final.value, Secret: true}, v.final.err
	}
	text, set := os.LookupEnv(name)
	if !set {
		return dotenv.Value{}, dotenv.ErrUnset
	}
	return dotenv.Value{Text: []byte(text), Secret: true}, nil
}

func (s scope) Fill(text []byte) (dotenv.Value, error) {
	filled, err := store.FillReferences(text, s.open)
	return dotenv.Value{Text: filled, Secret: !bytes.Equal(filled, text)}, err
}

func (s scope) open(ref bindings.Ref) ([]byte, error) {
	values, err := s.client.Fetch([]bindings.Ref{ref}, use)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// expand returns a stack's variables, in the order in which they first appear.
func (p *Plan) expand(place store.Place, stack []*source) (variables []*variable) {
	files := make([]*dotenv.File, len(stack))
	for i, s := range stack {
		files[i] = s.file
	}
	outer, inView := p.outerVariables(place, stack), map[string]*variable{}
	for _, v := range outer {
		inView[bindings.Label(v.key)] = v
	}
	expander := dotenv.NewExpander(files, scope{p.client.At(place.Dir), outer})
	defer expander.Wipe()
	byKey := map[string]*variable{}
	for _, pair := range expander.Pairs() {
		s := stack[pair.File]
		at, _ := slices.BinarySearchFunc(s.assignments, pair.Line, func(w dotenv.Written, line int) int { return w.Line - line })
		v := byKey[pair.Key]
		if v == nil {
			v = &variable{key: pair.Key, dir: place.Dir, inView: inView}
			inView[bindings.Label(pair.Key)] = v
			byKey[pair.Key], variables = v, append(variables, v)
		}
		v.final = &assignment{s.assignments[at], s, pair.Value, pair.Secret, pair.Err}
		p.refuseUnfilled(v.final)
		if !s.local && v.final.err == nil {
			v.shared = v.final
		}
	}
	return variables
}

// referencePattern matches $KEY and ${KEY}, also with a default or an error's text.
var referencePattern = lazy(`\$([A-Za-z_]\w*)|\$\{([\w.-]+?)(?::[-?][^{}]*|\?[^{}]*)?\}|\$\{(\w+)`)

// labelOf returns the name that a key or a binding refers to.
func labelOf(key string) string { return bindings.Label(strings.TrimPrefix(key, bindings.Prefix)) }

// references returns the keys that a may refer to.
func (a *assignment) references() (keys []string) {
	for _, match := range referencePattern().FindAllSubmatch(a.Text, -1) {
		if !a.Literal {
			keys = append(keys, string(bytes.Join(match[1:], nil)))
		}
	}
	return keys
}

// passesOn reports whether all of a's text is a reference to its own key.
func (a *assignment) passesOn() bool {
	return slices.Equal(a.references(), []string{a.Key}) && bytes.Equal(referencePattern().Find(a.Text), a.Text)
}

// templateOf returns a's text as a template of other keys, or nil if that would not give the same value. That is so
// where a default or a variable of the environment went into it, or a password that is percent-encoded already.
func templateOf(a *assignment, byLabel map[string]*variable) manifest.Template {
	var template manifest.Template
	keys := a.references()
	for i, text := range referencePattern().Split(string(a.Text), -1) {
		if text != "" {
			template = append(template, manifest.Piece{Text: text})
		}
		if i < len(keys) {
			template = append(template, manifest.Piece{Name: labelOf(keys[i])})
		}
	}
	if !gives(template, a, byLabel) {
		return nil
	}
	return template
}

// gives reports whether a template of other variables has a's value.
func gives(template manifest.Template, a *assignment, byLabel map[string]*variable) bool {
	isNoOther := func(label string) bool {
		v := byLabel[label]
		return v == nil || v.key == a.Key || v.final.err != nil || manifest.CheckKey(v.key) != nil
	}
	if slices.ContainsFunc(template.Names(), isNoOther) {
		return false
	}
	filled := fillTemplate(template, func(label string) []byte { return byLabel[label].final.value })
	defer clear(filled)
	return bytes.Equal(filled, a.value)
}

// fillTemplate gives what the broker would, and nil where that would refuse.
func fillTemplate(template manifest.Template, valueOf func(label string) []byte) []byte {
	var text []byte
	var holes []fill.Hole
	for _, piece := range template {
		text = append(text, piece.Text...)
		if piece.Name != "" {
			start := len(text)
			text = append(text, "${"+bindings.Prefix+piece.Name+"}"...)
			holes = append(holes, fill.Hole{Start: start, End: len(text), Value: valueOf(piece.Name)})
		}
	}
	filled, _ := fill.URL(text, holes)
	return filled
}
