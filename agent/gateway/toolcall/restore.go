package toolcall

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pentect/agent/gateway/jsondoc"
	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/internal/fill"
	"pentect/internal/urlpart"
)

// restoreFields puts values into the input of a tool that is not a shell.
func (r *Rewriter) restoreFields(tool string, k kind, root jsondoc.Value, fields []*field) error {
	files, err := r.filesWritten(tool, k, root, fields)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if len(files) == 0 && !isFreeText(f.name) {
			r.to.Host = cmp.Or(r.to.Host, urlpart.FirstHost(string(f.text)))
		}
	}
	var file change
	if len(files) > 0 {
		file = files[0]
	}
	olds, news := fieldsWith(fields, oldTextField), fieldsWith(fields, newTextField)
	paired := len(files) == 1 && len(olds) == len(news)
	if paired {
		if err := r.restoreEdits(file, olds, news); err != nil {
			return err
		}
	}
	commanded := hasCommand(fields)
	for _, f := range fields {
		var err error
		switch role := roleOf(f.name); {
		case paired && (role == oldTextField || role == newTextField):
		case !hasReference(f.text), k != general && role == remarkField:
		case k == pathOnly && role != pathField:
			err = r.refuseSearch(f)
		case k == lookup:
			f.edits, err = r.restoreUse(tool, k, f)
		case holdsPatch(k, f):
			f.edits, err = r.restorePatch(f.text, file.path)
		case role == commandField, k == general && f.name == "script" && !strings.Contains(tool, "browser"):
			err = r.wrapCommand(tool, root, f)
		case k == general && f.name == "args" && commanded && hasHandle(f.text):
			err = errNotInScript
		case len(files) > 0 && (f.isContent() || role == oldTextField):
			f.edits, err = r.restore(f.text, files, siteOfField(f, fields, files))
		default:
			f.edits, err = r.restoreUse(tool, k, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filesWritten returns the files of this machine that a call writes, or why it must not.
func (r *Rewriter) filesWritten(tool string, k kind, root jsondoc.Value, fields []*field) ([]change, error) {
	named := len(fieldsWith(fields, pathField)) > 0
	switch {
	case named && isRemote(tool, root):
		return nil, r.checkUnseenFile(tool, k, "a file on a server", fields)
	case !named && k == editor && wordsOf(tool).has("FILE"):
		return nil, r.checkUnseenFile(tool, k, "a file whose path is not clear", fields)
	}
	files := r.changesOf(k, fields)
	if len(files) == 0 && k == general {
		return nil, r.checkNamedFiles(tool, fields)
	}
	return files, r.guard(files)
}

// restoreUse restores a field that goes into no file, unless its handles are a mention.
func (r *Rewriter) restoreUse(tool string, k kind, f *field) ([]jsondoc.Edit, error) {
	if !f.isUse(k) {
		if allowed, err := r.isAllowed(tool, f.text); err != nil || !allowed {
			return nil, err
		}
	} else if detect.SecretField([]byte(f.name)) {
		if err := r.checkCredential(f.text); err != nil {
			return nil, err
		}
	}
	return r.restore(f.text, nil, siteOfField(f, nil, nil))
}

// checkCredential stops a reference that a tool would take for the credential itself.
func (r *Rewriter) checkCredential(text []byte) error {
	if !hasHandle(text) && hasReference(text) {
		return errors.New("only a shell command expands a PENTECT_ variable; give this tool the handle")
	}
	for _, h := range handlesIn(text) {
		state, err := r.Store.Check(h)
		if err != nil {
			return err
		}
		if state == (State{}) {
			return fmt.Errorf("%s cannot be resolved; %s", h, adviceOnLost)
		}
	}
	return nil
}

func fieldsWith(fields []*field, wanted role) (matching []*field) {
	for _, f := range fields {
		if roleOf(f.name) == wanted {
			matching = append(matching, f)
		}
	}
	return matching
}

// siteOfField returns where a field's text goes, of the files that its call writes.
func siteOfField(f *field, fields []*field, files []change) site {
	switch {
	case roleOf(f.name) == pathField:
		return site{format: fill.Raw}
	case len(files) == 0:
		return site{format: fill.Text}
	case len(files) == 1:
		return siteOf(files[0])
	}
	paths, contents := fieldsWith(fields, pathField), fieldsWith(fields, wholeField)
	if i := slices.Index(contents, f); i >= 0 && len(paths) == len(contents) {
		return siteOf(files[slices.IndexFunc(files, func(c change) bool { return c.path == string(paths[i].text) })])
	}
	return site{format: fill.Unknown}
}

func holdsPatch(k kind, f *field) bool {
	switch role := roleOf(f.name); {
	case k == patcher:
		return role == patchField || role != pathField && f.name != "type" && bytes.ContainsRune(f.text, '\n')
	case role == patchField && k != general:
		return true
	default:
		return role != wholeField && role != commandField && isPatch(f.text)
	}
}

// restore returns the edits that put values in the place of text's handles.
func (r *Rewriter) restore(text []byte, files []change, s site) ([]jsondoc.Edit, error) {
	p, err := r.passageOf(text, files)
	if err != nil {
		return nil, err
	}
	return r.place(p, s)
}

// passageOf fetches the values of text's handles. One that the session never had stays.
// So does one that the files have in the place of its value, as a script for `pentect exec` does.
func (r *Rewriter) passageOf(text []byte, files []change) (p passage, err error) {
	p.text = text
	known := map[bindings.Handle]*fill.Hole{}
	for match := range bindings.FindHandles(text) {
		hole, seen := known[match.Handle]
		if !seen {
			if hole, err = r.valueFor(match.Handle, files); err != nil {
				return p, err
			}
			known[match.Handle] = hole
		}
		if hole != nil {
			hole.Start, hole.End = match.Start, match.End
			p.holes = append(p.holes, *hole)
		}
	}
	return p, nil
}

// valueFor returns nil for a handle that stays.
func (r *Rewriter) valueFor(h bindings.Handle, files []change) (*fill.Hole, error) {
	state, err := r.Store.Check(h)
	if err != nil {
		return nil, err
	}
	if stays, err := r.standsIn(files, h); stays || err != nil {
		return nil, err
	}
	if state.Lost != nil {
		return nil, fmt.Errorf("%w; %s", state.Lost, adviceOnLost)
	}
	if !state.Live {
		return nil, nil
	}
	to := r.to
	if at := slices.IndexFunc(files, func(c change) bool { return len(files) == 1 || bytes.Contains(c.added, []byte(h.String())) }); at >= 0 {
		to.File = files[at].absolute
	}
	text, err := r.Store.Fetch(h, to)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("the value of %s is not text, so only a shell command can use it", h)
	}
	if state.Found {
		return &fill.Hole{Value: text, Origin: fill.Found}, nil
	}
	return &fill.Hole{Value: text}, nil
}

// standsIn reports whether each file has the handle itself, and not its value.
func (r *Rewriter) standsIn(files []change, h bindings.Handle) (bool, error) {
	handle := []byte(h.String())
	if len(files) == 0 || slices.ContainsFunc(files, func(c change) bool { return !bytes.Contains(c.existing, handle) }) {
		return false, nil
	}
	for _, c := range files {
		masked, err := r.Store.Hide(c.existing)
		if err != nil || bytes.Count(masked, handle) != bytes.Count(c.existing, handle) {
			return false, err
		}
	}
	return true, nil
}
