package toolcall

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pentect/bindings"
	"pentect/broker/mask"
)

// maxGuardedFile is the largest file that is read to judge a write. A larger one is taken to hold a value.
const maxGuardedFile = 16 << 20

const adviceOnLost = "read the file again to get its current handles, or ask the user to store the value again"

// change is what one call does to one file.
type change struct {
	path           string
	whole          bool // added replaces all of the file
	removed, added []byte
}

// changesOf finds the files that a call writes.
func changesOf(k kind, fields []*field) []change {
	var changes []change
	var single change
	for _, f := range fields {
		switch role := roleOf(f.name); {
		case role == pathField:
			single.path = string(f.text)
		case holdsPatch(k, f):
			changes = append(changes, changesOfPatch(f.text)...)
		case role == oldTextField:
			single.removed = append(append(single.removed, f.text...), '\n')
		case role != remarkField && hasHandle(f.text):
			single.whole = single.whole || role == wholeField
			single.added = append(append(single.added, f.text...), '\n')
		}
	}
	for i := range changes {
		if changes[i].path == "" {
			changes[i].path = single.path
		}
	}
	if len(changes) == 0 && single.path != "" && (k == editor || k == general && single.whole) {
		return []change{single}
	}
	return changes
}

// changesOfPatch reads both the format of apply_patch and unified diffs.
func changesOfPatch(patch []byte) []change {
	changes := []change{{}}
	for line := range bytes.Lines(patch) {
		c := &changes[len(changes)-1]
		header, path, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" File: "))
		switch {
		case string(header) == "*** Add", string(header) == "*** Update":
			changes = append(changes, change{path: string(path), whole: string(header) == "*** Add"})
		case bytes.HasPrefix(line, []byte("+++ ")):
			changes = append(changes, change{path: strings.TrimPrefix(strings.TrimSpace(string(line[4:])), "b/")})
		case line[0] == '+':
			c.added = append(c.added, line[1:]...)
		case line[0] == '-':
			c.removed = append(c.removed, line[1:]...)
		}
	}
	return changes
}

// guard stops a change that would put a handle that cannot be resolved where the file has a real value.
// A look-alike in a new file or on a new line, as in a manual or a test, does no harm.
func (r *Rewriter) guard(c change) error {
	dead, err := r.unresolved(c.added)
	if err != nil || len(dead) == 0 {
		return err
	}
	existing, tooLarge := r.read(c.path)
	for _, d := range dead {
		if bytes.Contains(existing, d.text) {
			continue
		}
		if tooLarge || len(existing) > 0 && d.displaces(c, existing) || hasHandle(c.removed) && bytes.Contains(c.removed, d.before) {
			return fmt.Errorf("%s cannot be resolved, so this would replace a real value in the file with a placeholder; %s", d.text, adviceOnLost)
		}
	}
	return nil
}

// placeholder is a handle that cannot be resolved.
type placeholder struct {
	text   []byte
	label  string
	before []byte // the end of what stands before it on its line
}

// displaces reports whether the file has something else in the placeholder's place.
func (p placeholder) displaces(c change, existing []byte) bool {
	key := bytes.TrimRight(p.before, " \t\"'=:")
	assigns := bytes.ContainsAny(p.before[len(key):], "=:")
	if !c.whole {
		// Only the text that the edit takes out can be lost, and a later line of a settings file overrides an earlier one.
		return assigns && bytes.Contains(existing, p.before) || len(p.before) == 0 && bytes.Equal(bytes.TrimSpace(c.added), p.text)
	}
	if assigns {
		key = key[bytes.LastIndexAny(key, " \t\"'")+1:]
	}
	return bytes.Contains(existing, key) || p.label != "" && bytes.Contains(bytes.ToUpper(existing), []byte(p.label))
}

// unresolved returns each placeholder in text once.
func (r *Rewriter) unresolved(text []byte) (dead []placeholder, err error) {
	const context = 48
	seen := map[string]bool{}
	add := func(start, end int, label string) {
		if !seen[string(text[start:end])] {
			seen[string(text[start:end])] = true
			before := text[max(0, start-context):start]
			before = before[bytes.LastIndexAny(before, "\n,{>")+1:]
			dead = append(dead, placeholder{text[start:end], label, bytes.TrimLeft(before, " \t")})
		}
	}
	for match := range bindings.FindHandles(text) {
		live, _, err := r.Store.Check(match.Handle)
		if err != nil {
			return nil, err
		}
		if !live {
			add(match.Start, match.End, match.Handle.Label)
		}
	}
	if at := bytes.Index(text, []byte(mask.Marker)); at >= 0 {
		add(at, at+len(mask.Marker), "")
	}
	return dead, nil
}

// read returns a regular file's content, or nothing if there is no such file.
func (r *Rewriter) read(path string) (content []byte, tooLarge bool) {
	dirs := r.Dirs
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		path, dirs = rest, []string{home}
	} else if filepath.IsAbs(path) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		full := filepath.Join(dir, path)
		if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
			if info.Size() > maxGuardedFile {
				return nil, true
			}
			content, _ = os.ReadFile(full)
			return content, false
		}
	}
	return nil, false
}
