// Package toolcall decides what becomes of the handles in a model's tool call: a credential or a private file gets the
// values, a shell command runs through Pentect, a mention stays a handle, and a call that would do harm is stopped.
package toolcall

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sync"

	"pentect/agent/gateway/jsondoc"
	"pentect/bindings"
	"pentect/broker/mask"
	"pentect/shellhook"
)

// Store is the session as a Rewriter needs it.
type Store interface {
	Check(bindings.Handle) (State, error)
	// Hide returns a file's content with handles in place of its secrets.
	Hide(content []byte) ([]byte, error)
	// Fetch returns a live handle's value.
	Fetch(bindings.Handle, Destination) ([]byte, error)
	// Handles lists the live ones.
	Handles() ([]bindings.Handle, error)
	// CheckFile is publish.CheckFile.
	CheckFile(path string, handles []bindings.Handle) error
	// CheckDraft is publish.CheckDraft.
	CheckDraft(path string, handles []bindings.Handle) error
	// IsAllowed reports whether a value may go to any field of a tool: it is a plain setting, or the user has said so.
	IsAllowed(h bindings.Handle, tool string) (bool, error)
	// MaskedFrom reports, for the handle at each offset of a text, whether the masker has put it in such a place.
	MaskedFrom(text []byte, starts []int) ([]bool, error)
	// Remember notes that undo turns a rewritten text back into what the provider sent.
	Remember(text []byte, undo []jsondoc.Edit) error
}

// Destination is where a value goes, for the log. File and Host are empty unless they are known.
type Destination struct{ Tool, File, Host string }

// State is what a session knows of a handle. It is zero for one that the session never had.
type State struct {
	Live bool
	// Lost is why a value that was there is gone.
	Lost error
	// Found says that the masker cut the value out of some text. Otherwise somebody stored it.
	Found bool
}

// Rewriter rewrites the calls of one session.
type Rewriter struct {
	Store Store
	// WrappedShell says that the client's own shell tools already run through Pentect.
	WrappedShell bool
	// Exec is the start of the command that runs shell text through Pentect.
	Exec []string
	// Dirs are the folders from which a relative path may start.
	Dirs []string
	// Session is the session's name, for the commands that the model is to pass on to the user.
	Session string

	// The rest is set for one call.
	to            Destination
	handlesByPart func() (map[string][]bindings.Handle, error)
}

// Call is one complete call of a tool that the client runs.
type Call struct {
	Tool string
	// Description is what the request told the model about the tool, if that is known.
	Description string
	// Input is JSON, or else any text if Freeform.
	Input    []byte
	Freeform bool
}

// field is one string of a call's input.
type field struct {
	name string
	// parents are the names of the members around it, from the outermost.
	parents []string
	value   jsondoc.Value // absent for free-form input
	text    []byte
	edits   []jsondoc.Edit
}

// Rewrite returns the input that the client is to run, or nil if it is unchanged.
// An error means that the call must not run, and is written for the model.
func (r *Rewriter) Rewrite(call Call) ([]byte, error) {
	root, fields, err := split(call)
	k := call.kind(root, fields)
	if k == keeps && !hasCommand(fields) || k == web && err != nil {
		return nil, nil
	}
	r = r.forCall(call.Tool)
	if err == nil {
		err = r.checkCopies(k, fields)
	}
	if err != nil || !slices.ContainsFunc(fields, func(f *field) bool { return needsPentect(f.text) || hasPlaceholder(f.text) }) {
		return nil, err
	}
	switch {
	case k == keeps, k == web:
	case r.WrappedShell && k == script && call.Tool == "exec":
		err = checkWrappedScript(call.Input)
	case r.WrappedShell && isWrapped(call.Tool):
		if slices.ContainsFunc(fields, func(f *field) bool { return hasReference(f.text) }) {
			err = checkWrappedShell(root.Get("shell").Str())
		}
	case k == script:
		err = r.rewriteScript(fields[0])
	case k == terminal:
		err = refuseTyping(fields)
	case k == shell:
		err = r.wrapCommands(call.Tool, root, fields)
	default:
		err = r.restoreFields(call.Tool, k, root, fields)
	}
	if err != nil {
		return nil, err
	}
	return r.join(call, fields)
}

// checkCopies looks for miscopied handles in all that the tool would take for the value. A search may look for one.
func (r *Rewriter) checkCopies(k kind, fields []*field) error {
	for _, f := range fields {
		role := roleOf(f.name)
		if k == pathOnly || role == oldTextField || k == shell && role == remarkField {
			continue
		}
		text := f.text
		if role == commandField || k == script {
			text = withoutOwnCommands(text)
		}
		files := sync.OnceValue(func() []change {
			if k == script {
				patch, _ := unescape(f.text)
				return r.changesOfPatch(patch, "")
			}
			if holdsPatch(k, f) {
				return r.changesOfPatch(f.text, "")
			}
			return r.changesOf(k, fields)
		})
		if err := cmp.Or(r.refuseSpoiled(text, files), r.refuseNameForValue(text, files)); err != nil {
			return err
		}
	}
	return nil
}

// split returns the strings of a call.
func split(call Call) (root jsondoc.Value, fields []*field, err error) {
	if call.Freeform {
		return root, []*field{{text: call.Input}}, nil
	}
	root, err = jsondoc.Parse(call.Input)
	if err == nil && jsondoc.Valid(call.Input) {
		return root, collect(nil, field{}, root), nil
	}
	if hasReference(unescapeBrackets(call.Input)) {
		return jsondoc.Value{}, nil, errors.New("its input is cut short or is not valid JSON, so its handles cannot be put to use; send the call again")
	}
	return jsondoc.Value{}, nil, nil
}

// unescapeBrackets undoes the escapes by which some encoders hide a handle's brackets.
func unescapeBrackets(raw []byte) []byte {
	for _, pair := range [...][2]string{{`\u003c`, "<"}, {`\u003C`, "<"}, {`\u003e`, ">"}, {`\u003E`, ">"}} {
		raw = bytes.ReplaceAll(raw, []byte(pair[0]), []byte(pair[1]))
	}
	return raw
}

// collect appends the strings of v, which has the name and parents of at.
func collect(fields []*field, at field, v jsondoc.Value) []*field {
	switch v.Kind() {
	case jsondoc.String:
		fields = append(fields, &field{name: at.name, parents: at.parents, value: v, text: v.Text()})
	case jsondoc.Array:
		for element := range v.Elements() {
			fields = collect(fields, at, element)
		}
	default:
		parents := at.parents
		if at.name != "" {
			parents = append(slices.Clip(parents), at.name)
		}
		for key, member := range v.Members() {
			fields = collect(collect(fields, field{}, key), field{name: key.Str(), parents: parents}, member)
		}
	}
	return fields
}

// join applies the fields' edits to the input, once the way back is on record.
func (r *Rewriter) join(call Call, fields []*field) ([]byte, error) {
	var edits []jsondoc.Edit
	for _, f := range fields {
		if len(f.edits) == 0 {
			continue
		}
		rewritten := jsondoc.Apply(f.text, f.edits)
		if err := r.Store.Remember(rewritten, jsondoc.Invert(f.text, f.edits)); err != nil {
			return nil, err
		}
		if call.Freeform {
			return append([]byte{}, rewritten...), nil
		}
		edits = append(edits, f.value.Splice(f.edits)...)
	}
	if len(edits) == 0 {
		return nil, nil
	}
	return jsondoc.Apply(call.Input, edits), nil
}

// hasReference reports whether text has a handle, the marker of a full store, or a binding.
func hasReference(text []byte) bool {
	return hasHandle(text) || bytes.Contains(text, []byte(bindings.Prefix)) && shellhook.Mentions(string(text))
}

// needsPentect reports whether a command must run through Pentect: to get its values, or to have its commit checked.
// The second is for a client whose environment Pentect has not set, as behind a standing gateway.
func needsPentect(command []byte) bool {
	return hasReference(command) || bytes.Contains(command, []byte("commit")) && commitText().Match(command)
}

var commitText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bgit\b(?:[^;&|\n]|\\\n)*\scommit\b`) })

func hasHandle(text []byte) bool {
	for range bindings.FindHandles(text) {
		return true
	}
	return bytes.Contains(text, []byte(mask.Marker))
}

// leadingWord returns the identifier that text starts with, up to a length past any name's.
func leadingWord(text []byte) []byte {
	end := 0
	for end < min(len(text), 2*bindings.MaxHandleLen) && isWordByte(text[end]) {
		end++
	}
	return text[:end]
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
