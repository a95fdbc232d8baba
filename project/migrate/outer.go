package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker/store"
	"pentect/project/manifest"
)

// readAbove reads the dotenv files between the project's root and top. Those below may refer to their keys.
func (p *Plan) readAbove(top string) {
	for _, dir := range manifest.Folders(p.client.Session(), top) {
		entries, _ := os.ReadDir(dir) // one that cannot be read gives no program a value
		for _, entry := range entries {
			s, usual := sourceAt(filepath.Join(dir, entry.Name()))
			if dir != top && strings.HasPrefix(entry.Name(), ".env") && usual && !s.example && p.isOwnFile(s) && s.scan() == nil {
				p.above = append(p.above, s)
			}
		}
	}
}

// outerVariables returns, by key, what a stack refers to and does not have itself. In KEY=${KEY}, that is the outer KEY.
func (p *Plan) outerVariables(place store.Place, stack []*source) map[string]*variable {
	outer := map[string]*variable{}
	for _, s := range stack {
		for _, written := range s.assignments {
			for _, key := range (&assignment{Written: written}).references() {
				key = strings.TrimPrefix(key, bindings.Prefix)
				isOwnKey := slices.ContainsFunc(stack, func(s *source) bool { return s.hasKey(key) })
				if outer[key] != nil || isOwnKey && key != written.Key {
					continue
				}
				if v := p.outer(place, key, isOwnKey); v != nil {
					outer[key] = v
				}
			}
		}
	}
	return outer
}

// outer returns the variable that a place gets from the folders above it or from its own manifest, or nil.
func (p *Plan) outer(place store.Place, key string, isOwnKey bool) *variable {
	label, start := bindings.Label(key), place.Dir
	if isOwnKey {
		start = filepath.Dir(start)
	}
	for dir := start; store.Within(dir, p.root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		there := store.Place{Dir: dir, Profile: place.Profile}
		if at := slices.IndexFunc(p.stacks[there], func(v *variable) bool { return v.key == key }); at >= 0 && dir != place.Dir {
			return p.stacks[there][at]
		}
		v := &variable{key: key, dir: dir, final: &assignment{source: &source{}}}
		if file, err := manifest.Read(p.client.Session(), dir); err == nil {
			if name, declared := file.Name(place.Profile, label); declared && name.Key == key {
				return p.declared(there, name, v)
			}
		}
		if slices.ContainsFunc(p.above, func(s *source) bool { return filepath.Dir(s.path) == dir && s.hasKey(key) }) {
			v.final.err = fmt.Errorf("%s is a key of a folder above; run `pentect init` in %s", key, manifest.Printable(dir))
			return v
		}
	}
	return nil
}

// declared gives v the value of a name that an earlier init, or the user, has put into a manifest.
func (p *Plan) declared(place store.Place, name manifest.Name, v *variable) *variable {
	if name.IsFetched() {
		v.final.value = []byte(unfetched)
		return v
	}
	client := p.client.At(place.Dir).InProfile(place.Profile)
	if entries, err := client.Peek([]bindings.Ref{{Name: name.Label}}); err == nil && name.Optional && entries[0].IsAbsent() {
		return nil
	}
	v.final.value, v.final.err = scope{client: client}.open(bindings.Ref{Name: name.Label})
	p.judge.learn(v.key, v.final)
	return v
}

// inherits reports whether a folder needs no name of its own for v: its file is a link to the outer one's, or it only
// passes the outer value on, as in KEY=${KEY:-default}.
func (p *Plan) inherits(place store.Place, v *variable) bool {
	if v.final.err != nil || v.shared != nil && v.shared != v.final || !v.final.source.isLink() && !v.final.passesOn() {
		return false
	}
	outer := p.outer(place, v.key, true)
	if outer == nil || outer.final.err != nil || !bytes.Equal(outer.final.value, v.final.value) {
		return false
	}
	return v.final.passesOn() || outer.final.source.target == v.final.source.target || outer.final.source.target == ""
}

// refuseUnfilled stops a $KEY that stayed as text although the project has that key, as in a sibling folder.
func (p *Plan) refuseUnfilled(a *assignment) {
	for _, key := range a.references() {
		isText := bytes.Contains(a.value, []byte("$"+key)) && !bytes.Contains(a.Text, []byte(`\$`+key))
		if a.err == nil && isText && slices.ContainsFunc(p.sources(), func(s *source) bool { return !s.example && s.hasKey(key) }) {
			a.err = errors.New("$" + key + " would stay as text; write ${" + key + "} for a key of this folder or one above, " +
				"or use single quotes")
		}
	}
}
