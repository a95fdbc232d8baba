// Package migrate turns a project's dotenv files into manifests and kept values, so that `pentect run` gives each
// program the variables that the files did.
//
//	.env              PORT=3000                     [settings]  PORT = "3000"
//	                  DB_PASSWORD=…                 [secrets]   DB_PASSWORD = {}, and a kept value
//	                  URL=pg://app:${DB_PASSWORD}@db            URL = { value = "pg://app:${DB_PASSWORD}@db" }
//	.env.local        PORT=4000                     a kept value, and an override in the user's config
//	.env.production   DB_PASSWORD=…                 a kept value of the profile production
//
// NewPlan only reads. Apply writes, and RemovePlaintext deletes the files if nothing would be lost with them.
package migrate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/identity"
	"pentect/broker/store"
	"pentect/internal/config"
	"pentect/internal/dotenv"
	"pentect/internal/fault"
	"pentect/project/manifest"
	"pentect/project/trust"
)

var use = broker.Use{Channel: "init", Program: "pentect", Verbatim: true}

// Plan is what init would do. Its exported fields hold no secret.
type Plan struct {
	Manifests []*Manifest
	Values    []Value
	// Overrides go into the user's config, for what a local file does differently from the manifest.
	Overrides []config.Override
	// Files are the dotenv files that the values come from.
	Files []string
	Notes []Remark
	// Obstacles are why a file would take something with it if it were removed.
	Obstacles []Remark

	root    string
	client  *broker.Client
	folders []*folder
	// above are the files between root and the working folder, which are read and not moved.
	above  []*source
	stacks map[store.Place][]*variable
	judge  judge
	key    identity.Key
}

// Remark is about a file, or a line of one.
type Remark struct {
	Path string
	Line int
	Text string
}

// Manifest is a manifest to write, or to add to.
type Manifest struct {
	Path   string
	Added  []manifest.Name
	Grants []trust.Grant

	before, text []byte
	file         *manifest.File
	// own is what the user gets from the manifest as it was, with their overrides. It is nil if there was none.
	own *manifest.File
}

// Value is a value to keep.
type Value struct {
	store.Address
	Path string
	// Frozen is set for a value that was built from others, and will no longer follow them.
	Frozen bool
	// Edited is set if the file had another value at the last init. That one is replaced, unless the user has done so.
	Edited bool

	bytes []byte
	// earlier is the fingerprint of that other value.
	earlier bindings.ID
	// overridden is the secret that a local file hides, if any. It is kept as the value's predecessor.
	overridden []byte
}

// NewPlan plans for the working folder and those below it. The caller wipes the plan, also after an error.
func NewPlan(client *broker.Client) (p *Plan, err error) {
	top := client.Place().Dir
	p = &Plan{root: client.Session().Project, client: client, judge: judge{client: client}, stacks: map[store.Place][]*variable{}}
	if p.key, err = client.Session().FingerprintKey(); err != nil {
		return p, err
	}
	if p.root == "" {
		p.root = top
		if home, _ := os.UserHomeDir(); home == top || top == filepath.Dir(top) {
			return p, fault.New("this folder is no project", "run `pentect init` in a project's folder")
		}
	}
	if err := p.findFolders(top); err != nil {
		return p, err
	}
	// Outside a repository, this manifest is what makes the folders one project.
	if len(p.folders) == 0 || p.folders[0].dir != top && client.Session().Project == "" {
		p.folders = slices.Insert(p.folders, 0, &folder{dir: top})
	}
	p.readAbove(top)
	for _, f := range p.folders {
		f.record = readRecord(client.Session(), f.dir)
		for _, profile := range p.profilesOf(f) {
			place := store.Place{Dir: f.dir, Profile: profile}
			p.stacks[place] = p.expand(place, f.stack(profile))
			for _, v := range p.stacks[place] {
				p.judge.learn(v.key, v.final)
				p.judge.learn(v.key, cmp.Or(v.shared, v.final))
			}
		}
	}
	for _, f := range p.folders {
		if err := p.planFolder(f); err != nil {
			return p, err
		}
	}
	return p, nil
}

// Profiles returns those that the files are for, without the default one.
func (p *Plan) Profiles() []string { return p.profilesOf(&folder{dir: p.root})[1:] }

func (p *Plan) planFolder(f *folder) error {
	m, err := p.openManifest(f.dir)
	if err != nil {
		return err
	}
	for _, profile := range p.profilesOf(f) {
		place := store.Place{Dir: f.dir, Profile: profile}
		names := p.planProfile(f, m, place, p.stacks[place])
		if m.text, m.file, err = manifest.Add(m.Path, m.text, names); err != nil {
			return err
		}
		m.Added = append(m.Added, names...)
	}
	for _, s := range f.sources {
		if !s.example {
			p.Files = append(p.Files, s.path)
			if !slices.ContainsFunc(p.Files, func(path string) bool { return s.isLink() && path == s.target }) {
				p.findUnusedSecrets(f, s)
			}
			if slices.ContainsFunc(p.Values, func(v Value) bool { return v.Path == s.path }) && isTracked(s.path) {
				p.note(s.path, "is in git, whose history keeps its secrets; rotate them")
			}
		}
	}
	if len(m.Added) == 0 && (m.own != nil || f != p.folders[0]) {
		return nil
	}
	p.Manifests = append(p.Manifests, m)
	if isIgnored(m.Path) {
		p.note(m.Path, "is ignored by git; it holds no secret, and is meant to be committed")
	}
	return p.findGrants(m)
}

func (p *Plan) openManifest(dir string) (m *Manifest, err error) {
	m = &Manifest{Path: filepath.Join(dir, manifest.FileName)}
	info, err := os.Lstat(m.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		m.text = []byte(preamble)
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file, so nothing can be added to it", manifest.Printable(m.Path))
	default:
		if m.own, err = manifest.Read(p.client.Session(), dir); err != nil {
			return nil, err
		}
		if m.before, err = manifest.ReadText(m.Path); err != nil {
			return nil, err
		}
		m.text = m.before
	}
	m.file, err = manifest.Parse(m.Path, m.text)
	return m, err
}

const preamble = "# The names that this folder's programs need. Commit this file: it holds no secret.\n" +
	"# `pentect check` lists those that have no value yet, and `pentect run -- PROGRAM` passes them.\n"

// findGrants notes what the added lines ask for. What the manifest asked for before is left to `pentect trust`.
func (p *Plan) findGrants(m *Manifest) error {
	approvals, err := trust.Load(p.client.Session().Dirs.State, m.file.Dir())
	if err != nil {
		return err
	}
	added := map[store.Address]bool{}
	for _, name := range m.Added {
		added[store.Address{Place: store.Place{Profile: name.Profile}, Name: name.Label}] = true
	}
	for _, grant := range approvals.AllGrants(m.file) {
		name, _ := m.file.Name(grant.Profile, grant.Name)
		if grant.Kind != trust.Send && added[store.Address{Place: store.Place{Profile: name.Profile}, Name: name.Label}] {
			m.Grants = append(m.Grants, grant)
		}
	}
	return nil
}

// findUnusedSecrets finds those that no program gets, and that the file may have the only copy of.
func (p *Plan) findUnusedSecrets(f *folder, s *source) {
	const lost = "%s, which would be lost; store it with `pentect set --keep NAME` if you need it, and delete it there"
	for _, c := range s.comments {
		if p.judge.wouldBeLost(f, c) {
			p.obstruct(s.path, c.line, fmt.Sprintf(lost, "may have a secret in a comment"))
		}
	}
	last := map[string]dotenv.Written{}
	for _, a := range s.assignments {
		earlier, twice := last[a.Key]
		if twice && detect.Classify(a.Key, earlier.Text) != detect.Plain && !isPlaceholder(string(earlier.Text)) && !bytes.Equal(earlier.Text, a.Text) {
			p.obstruct(s.path, earlier.Line, fmt.Sprintf(lost, "has a secret that is overridden further down"))
		}
		last[a.Key] = a
	}
}

func (p *Plan) note(path, text string) { p.Notes = append(p.Notes, Remark{Path: path, Text: text}) }

func (p *Plan) obstruct(path string, line int, text string) {
	if obstacle := (Remark{path, line, text}); !slices.Contains(p.Obstacles, obstacle) {
		p.Obstacles = append(p.Obstacles, obstacle)
	}
}

// Wipe zeroes the files' texts and the values.
func (p *Plan) Wipe() {
	store.Wipe(p.judge.values)
	for _, value := range p.Values {
		store.Wipe([][]byte{value.bytes, value.overridden})
	}
	for _, s := range p.sources() {
		if s.file != nil {
			s.file.Wipe()
		}
	}
}

// sources returns all the files that were read.
func (p *Plan) sources() []*source {
	sources := slices.Clone(p.above)
	for _, f := range p.folders {
		sources = append(sources, f.sources...)
	}
	return sources
}
