package toolcall

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"pentect/bindings"
	"pentect/internal/gateway/jsondoc"
)

const patchHeader = "*** Begin Patch"

func isPatch(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte(patchHeader)) }

// restoreFields puts values into the input of a tool that is not a shell.
func (r *Rewriter) restoreFields(tool string, k kind, root jsondoc.Value, fields []*field) error {
	changes := changesOf(k, fields)
	for _, c := range changes {
		if err := r.guard(c); err != nil {
			return err
		}
	}
	for _, f := range fields {
		var err error
		switch role := roleOf(f.name); {
		case !hasReference(f.text), k == pathOnly && role != pathField, k != general && role == remarkField:
		case holdsPatch(k, f):
			f.edits, err = r.restore(f.text, patchSpelling(f.text))
		case k == general && (role == commandField || f.name == "script" && !strings.Contains(tool, "browser")):
			err = r.wrapCommand(tool, root, f)
		case k == general && f.name == "args" && hasCommand(fields) && hasHandle(f.text):
			err = errNotInScript
		case len(changes) == 1 && isJSONFile(changes[0].path), isJSONText(f.text):
			f.edits, err = r.restore(f.text, r.jsonSpelling(f.text, changes))
		default:
			f.edits, err = r.restore(f.text, func(_ int, value []byte) []byte { return value })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func holdsPatch(k kind, f *field) bool {
	role := roleOf(f.name)
	return role == patchField && k != general || k == patcher && role != pathField && f.name != "type" && bytes.ContainsRune(f.text, '\n') ||
		role != wholeField && isPatch(f.text)
}

// spelling returns how a value is written in the place of the handle at an offset. Offsets come in rising order.
type spelling func(at int, value []byte) []byte

// restore returns the edits that put values in the place of text's handles. One that the session never had stays.
func (r *Rewriter) restore(text []byte, spell spelling) (edits []jsondoc.Edit, err error) {
	for match := range bindings.FindHandles(text) {
		live, lost, err := r.Store.Check(match.Handle)
		if err != nil {
			return nil, err
		}
		if lost != nil {
			return nil, fmt.Errorf("%w; %s", lost, adviceOnLost)
		}
		if !live {
			continue
		}
		value, err := r.Store.Fetch(match.Handle)
		if err != nil {
			return nil, err
		}
		if !utf8.Valid(value) {
			return nil, fmt.Errorf("the value of %s is not text, so only a shell command can use it", match.Handle)
		}
		edits = append(edits, jsondoc.Edit{Start: match.Start, End: match.End, Text: spell(match.Start, value)})
	}
	return edits, nil
}

// patchSpelling starts each further line of a value as the handle's own line starts.
func patchSpelling(patch []byte) spelling {
	lines := lineFinder{text: patch}
	return func(at int, value []byte) []byte { return continueLines(value, patch[lines.start(at)]) }
}

func continueLines(value []byte, mark byte) []byte {
	if mark != '+' && mark != '-' && mark != ' ' {
		return value
	}
	return bytes.ReplaceAll(value, []byte("\n"), []byte{'\n', mark})
}

// lineFinder finds the starts of the lines that hold rising offsets, in one pass over text.
type lineFinder struct {
	text           []byte
	seen, lastLine int
}

func (l *lineFinder) start(at int) int {
	if i := bytes.LastIndexByte(l.text[l.seen:at], '\n'); i >= 0 {
		l.lastLine = l.seen + i + 1
	}
	l.seen = at
	return l.lastLine
}

func isJSONFile(path string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".jsonl"}, strings.ToLower(filepath.Ext(path)))
}

func isJSONText(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') && jsondoc.Valid(text)
}

// jsonSpelling escapes a value whose handle stands inside a string of JSON text. A handle that was made from JSON
// text stands for the escaped form already; such a value fits as it is, and is left alone.
func (r *Rewriter) jsonSpelling(text []byte, changes []change) spelling {
	var existing []byte
	if len(changes) == 1 {
		existing, _ = r.read(changes[0].path)
	}
	seen, quoted := 0, false
	return func(at int, value []byte) []byte {
		for ; seen < at; seen++ {
			switch text[seen] {
			case '\\':
				seen++
			case '"':
				quoted = !quoted
			case '\n':
				quoted = false
			}
		}
		escaped := jsondoc.Escape(value)
		fits := jsondoc.Valid(slices.Concat([]byte(`"`), value, []byte(`"`)))
		if !quoted || fits && !bytes.Contains(existing, escaped) {
			return value
		}
		return escaped
	}
}
