package toolcall

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"pentect/internal/gateway/jsondoc"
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
	for _, l := range literals {
		text := f.text[l.start:l.end]
		if !hasReference(text) {
			continue
		}
		tool := l.tool
		if tool == "" && slices.Contains(tools, "apply_patch") && isPatch(unescapeLines(text)) {
			tool = "apply_patch"
		} else if tool == "" && len(tools) == 1 {
			tool = tools[0]
		} else if tool == "" && len(tools) > 1 {
			return errUnclearScript
		}
		edits, err := r.rewriteLiteral(tool, l, text)
		if err != nil {
			return err
		}
		f.edits = append(f.edits, jsondoc.Shift(edits, l.start)...)
	}
	return nil
}

func (r *Rewriter) rewriteLiteral(tool string, l literal, text []byte) ([]jsondoc.Edit, error) {
	switch k := kindOf(tool); {
	case tool == "", k == keeps, k == pathOnly, k != general && roleOf(l.field) == remarkField:
		return nil, nil
	case k == terminal:
		return nil, refuseTyping([]*field{{text: text}})
	case k == shell, k == general && roleOf(l.field) == commandField:
		return r.wrapLiteral(tool, l, text)
	case k == patcher:
		for _, c := range changesOfPatch(unescapeLines(text)) {
			if err := r.guard(c); err != nil {
				return nil, err
			}
		}
		return r.restore(text, func(at int, value []byte) []byte {
			if bytes.ContainsRune(value, '\n') {
				before := unescapeLines(text[:at+1])
				value = continueLines(value, before[bytes.LastIndexByte(before, '\n')+1])
			}
			return l.spell(value)
		})
	}
	return r.restore(text, func(_ int, value []byte) []byte { return l.spell(value) })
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

// unescapeLines reads as much of a literal as it takes to tell a patch's lines apart.
func unescapeLines(text []byte) []byte {
	return []byte(strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\"`, `"`, `\'`, `'`).Replace(string(text)))
}
