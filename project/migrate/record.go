package migrate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/safefile"
	"pentect/project/manifest"
)

// record is what init took from one folder's files, by profile and by key, so that a later change is noticed.
// Its IDs are fingerprints, and it holds no value.
type record map[string]map[string]taken

// recordFile is a record as it is stored, as JSON in the state folder under init/.
type recordFile struct {
	Version  int    `json:"version"`
	Profiles record `json:"profiles"`
}

const recordVersion = 1

type taken struct {
	// File is the name of the one that gave the value, and Text what it said. Both are zero once it is removed.
	File string      `json:"file,omitempty"`
	Text bindings.ID `json:"text,omitzero"`
	// Value is the one that was kept, if any.
	Value bindings.ID `json:"value,omitzero"`
	// Inputs are the names that Value was built or copied from.
	Inputs []input `json:"inputs,omitempty"`
}

// yieldsTo reports whether what s says now would count in t's place. It does not where a local file was deleted, and
// so has uncovered a default.
func (t taken) yieldsTo(s *source) bool {
	earlier, _ := sourceAt(t.File)
	return t.File == "" || s.rank() >= earlier.rank()
}

type input struct {
	// Dir is relative to the record's folder.
	Dir   string      `json:"dir"`
	Name  string      `json:"name"`
	Value bindings.ID `json:"value"`
}

func recordFolder(session *broker.Session) string { return filepath.Join(session.Dirs.State, "init") }

// recordPaths returns where a folder's record is by the project's ID, which moves with it, and where it was before
// the project had one.
func recordPaths(session *broker.Session, dir string) (paths []string) {
	lasting, _ := manifest.OverrideFor(session, dir) // the path will do
	for _, name := range []string{cmp.Or(lasting.Project+lasting.Folder, dir), dir} {
		paths = append(paths, filepath.Join(recordFolder(session), fmt.Sprintf("%x.json", sha256.Sum256([]byte(name)))))
	}
	return paths
}

// readRecord returns an empty record for one that is missing, damaged or of another version.
func readRecord(session *broker.Session, dir string) record {
	for _, path := range recordPaths(session, dir) {
		var file recordFile
		text, err := os.ReadFile(path)
		if err == nil && json.Unmarshal(text, &file) == nil && file.Version == recordVersion && file.Profiles != nil {
			return file.Profiles
		}
	}
	return record{}
}

func (p *Plan) fingerprint(text []byte) bindings.ID { return bindings.NewID(p.key, text) }

// writeRecords notes what the files have now or, if they were removed, only what their values were built from.
func (p *Plan) writeRecords(removed bool) error {
	session := p.client.Session()
	if err := safefile.MakeDir(recordFolder(session)); err != nil {
		return err
	}
	for _, f := range p.folders {
		r := f.record
		for _, profile := range p.profilesOf(f) {
			if r[profile] == nil {
				r[profile] = map[string]taken{}
			}
			place := store.Place{Dir: f.dir, Profile: profile}
			for _, v := range p.stacks[place] {
				r[profile][v.key] = p.taken(place, v)
			}
		}
		for _, keys := range r {
			for key, t := range keys {
				if removed {
					keys[key] = taken{Value: t.Value, Inputs: t.Inputs}
				}
				if removed && t.Inputs == nil {
					delete(keys, key)
				}
			}
		}
		text, err := json.Marshal(recordFile{recordVersion, r})
		if err != nil {
			return err
		}
		if err := safefile.Replace(recordPaths(session, f.dir)[0], text); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) taken(place store.Place, v *variable) taken {
	t := taken{File: filepath.Base(v.final.source.path), Text: p.fingerprint(v.final.Text)}
	address := store.Address{Place: place, Name: bindings.Label(v.key)}
	at := slices.IndexFunc(p.Values, func(value Value) bool { return value.Address == address })
	if at < 0 {
		return t
	}
	t.Value = p.fingerprint(p.Values[at].bytes)
	for _, in := range p.inputs(place, v) {
		dir, _ := filepath.Rel(place.Dir, in.dir) // both are in the project
		t.Inputs = append(t.Inputs, input{dir, bindings.Label(in.key), p.fingerprint(in.final.value)})
	}
	return t
}

// inputs returns the variables that v's value was built from, and those that other folders have from the same file.
func (p *Plan) inputs(place store.Place, v *variable) (inputs []*variable) {
	for _, key := range v.final.references() {
		if in := v.inView[labelOf(key)]; in != nil && in != v && in.final.err == nil {
			inputs = append(inputs, in)
		}
	}
	for _, f := range p.folders {
		if f.dir == place.Dir {
			continue
		}
		for _, other := range p.stacks[store.Place{Dir: f.dir, Profile: place.Profile}] {
			if other.key == v.key && other.final.source.target == v.final.source.target {
				inputs = append(inputs, other)
			}
		}
	}
	return inputs
}
