package toolcall

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strings"

	"pentect/agent/gateway/jsondoc"
)

var errUnclearScript = errors.New("it is not clear which tool a handle in this script is for; " +
	"write it in one plain string literal, directly in the arguments of the tools.* call that needs it")

// checkWrappedScript stops the calls in a script that neither a launcher's wrapper nor its hook would see.
func checkWrappedScript(src []byte) error {
	literals, tools := scanScript(src)
	typing := func(tool string) bool { return kindOf(tool) == terminal }
	for _, l := range literals {
		text := src[l.start:l.end]
		if hasReference(text) && (typing(l.tool) || l.tool == "" && slices.ContainsFunc(tools, typing)) {
			return errTyping
		}
		if strings.TrimPrefix(l.field, "_") == "shell" {
			if err := checkWrappedShell(string(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewriteScript treats each string literal of a JavaScript program as input to the tool that it is for.
func (r *Rewriter) rewriteScript(f *field) error {
	literals, tools := scanScript(f.text)
	if len(tools) == 0 && hasReference(f.text) {
		return errUnclearScript // it may not be JavaScript at all
	}
	for _, l := range literals {
		text := f.text[l.start:l.end]
		commits := kindOf(l.tool) == shell && roleOf(l.field) == commandField && l.alone && needsPentect(text)
		if !hasReference(text) && !hasPlaceholder(text) && !commits {
			continue
		}
		tool := l.tool
		read, _ := unescape(text)
		if tool == "" && slices.Contains(tools, "apply_patch") && isPatch(read) {
			tool = "apply_patch"
		} else if tool == "" && len(tools) == 1 {
			tool = tools[0]
		} else if tool == "" && hasReference(text) {
			return errUnclearScript
		}
		r.to.Tool = tool
		edits, err := r.rewriteLiteral(tool, l, text)
		if err != nil {
			return err
		}
		f.edits = append(f.edits, jsondoc.Shift(edits, l.start)...)
	}
	for _, tool := range tools {
		var fields []*field
		for _, l := range literals {
			if l.tool == tool && kindOf(tool) == general {
				fields = append(fields, l.asField(f.text[l.start:l.end]))
			}
		}
		if err := r.checkNamedFiles(tool, fields); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rewriter) rewriteLiteral(tool string, l literal, text []byte) ([]jsondoc.Edit, error) {
	switch k := kindOf(tool); {
	case k == patcher:
		return l.edit(text, func(patch []byte) ([]jsondoc.Edit, error) { return r.restorePatch(patch, "") })
	case !needsPentect(text), tool == "", k == keeps, k == web, k != general && roleOf(l.field) == remarkField:
		return nil, nil
	case k == pathOnly:
		return nil, r.refuseSearch(l.asField(text))
	case k == terminal:
		return nil, refuseTyping([]*field{{text: text}})
	case k == shell, k == general && roleOf(l.field) == commandField:
		return r.wrapLiteral(tool, l, text)
	}
	return l.edit(text, func(read []byte) ([]jsondoc.Edit, error) {
		f := l.asField(read)
		if kindOf(tool) == editor && f.isContent() {
			return nil, errFileInScript
		}
		return r.restoreUse(tool, kindOf(tool), f)
	})
}

var errFileInScript = errors.New("it is not clear which file this script writes a handle to; write it with tools.apply_patch")

func (l literal) asField(text []byte) *field {
	return &field{name: strings.TrimPrefix(l.field, "_"), text: text}
}

// edit turns the edits of what a literal reads as into those of the literal's text.
func (l literal) edit(text []byte, editsOf func(read []byte) ([]jsondoc.Edit, error)) ([]jsondoc.Edit, error) {
	read, escapes := text, []int(nil)
	if !l.raw {
		read, escapes = unescape(text)
	}
	edits, err := editsOf(read)
	written := func(offset int) int { return offset + sort.SearchInts(escapes, offset) }
	for i, edit := range edits {
		edits[i] = jsondoc.Edit{Start: written(edit.Start), End: written(edit.End), Text: l.spell(edit.Text)}
	}
	return edits, err
}

// wrapLiteral does to a literal what wrap does to a command, if the literal is all of the command.
func (r *Rewriter) wrapLiteral(tool string, l literal, text []byte) ([]jsondoc.Edit, error) {
	if roleOf(l.field) != commandField || !l.alone {
		return nil, errUnclearScript
	}
	d := dialectOf(tool)
	edits := []jsondoc.Edit{{Text: l.spell([]byte(d.opening(r.Exec)))}}
	escaped := false
	for i, c := range string(text) {
		rest := text[i:]
		if escaped && (bytes.HasPrefix(rest, []byte("x27")) || bytes.HasPrefix(rest, []byte("u0027")) || bytes.HasPrefix(rest, []byte("u{"))) {
			return nil, errUnclearScript
		}
		if quoted := d.escape(c); quoted != "" {
			edit := jsondoc.Edit{Start: i, End: i + len(string(c)), Text: l.spell([]byte(quoted))}
			if escaped {
				edit.Start--
			}
			edits = append(edits, edit)
		}
		escaped = c == '\\' && !escaped && !l.raw
	}
	return append(edits, jsondoc.Edit{Start: len(text), End: len(text), Text: l.spell([]byte("'"))}), nil
}

// spell writes text so that it reads as itself inside the literal.
func (l literal) spell(text []byte) []byte {
	escaped := jsondoc.Escape(text)
	switch {
	case l.raw && (len(escaped) != len(text) || bytes.ContainsAny(text, "`${")):
		return slices.Concat([]byte(`${"`), escaped, []byte(`"}`))
	case l.quote == '\'':
		return bytes.ReplaceAll(escaped, []byte("'"), []byte(`\'`))
	case l.quote == '`':
		return []byte(strings.NewReplacer("`", "\\`", "$", `\$`, "{", `\{`).Replace(string(escaped)))
	}
	return escaped
}

// unescape reads the escapes of one character in a literal, and returns their offsets in the result.
func unescape(text []byte) (read []byte, escapes []int) {
	const written, meant = "nrt\\\"'`$", "\n\r\t\\\"'`$"
	for at := 0; at < len(text); at++ {
		c := text[at]
		if c == '\\' && at+1 < len(text) && strings.IndexByte(written, text[at+1]) >= 0 {
			at++
			c, escapes = meant[strings.IndexByte(written, text[at])], append(escapes, len(read))
		}
		read = append(read, c)
	}
	return read, escapes
}
