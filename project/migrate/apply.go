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
	"pentect/internal/config"
	"pentect/internal/fault"
	"pentect/internal/safefile"
	"pentect/project/manifest"
	"pentect/project/trust"
)

// Apply keeps the values and then writes the manifests, so that none declares a name before it has its value.
// It can be done again after a failure. If the folder only now becomes a project, it calls
// connect for a client of that project's session.
func (p *Plan) Apply(connect func() (*broker.Client, error)) (err error) {
	if p.client.Session().Project == "" {
		root := p.Manifests[0]
		if err := root.write([]byte(preamble)); err != nil {
			return err
		}
		if p.client, err = connect(); err != nil {
			return err
		}
	}
	if err := p.keepValues(); err != nil {
		return err
	}
	if err := p.addOverrides(); err != nil {
		return err
	}
	for _, m := range p.Manifests {
		approvals, err := trust.Load(p.client.Session().Dirs.State, filepath.Dir(m.Path))
		if err != nil {
			return err
		}
		if err := approvals.Approve(m.Grants); err != nil {
			return err
		}
		if err := m.write(m.text); err != nil {
			return err
		}
	}
	return cmp.Or(p.writeRecords(false), p.forgetImported())
}

func (p *Plan) addOverrides() error {
	rows := slices.Clone(p.Overrides)
	for i, row := range rows {
		here, err := manifest.OverrideFor(p.client.Session(), row.Folder)
		if err != nil {
			return err
		}
		rows[i].Project, rows[i].Folder = here.Project, here.Folder
	}
	return config.AddOverrides(p.client.Session().Dirs.Config, rows)
}

func (m *Manifest) write(text []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(m.Path); err == nil {
		mode = info.Mode().Perm()
	}
	current, err := manifest.ReadText(m.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(current, m.before) {
		return fault.New(manifest.Printable(m.Path)+" has changed since the plan was made", "run `pentect init` again")
	}
	if err := safefile.Replace(m.Path, text); err != nil {
		return err
	}
	m.before = text
	return os.Chmod(m.Path, mode)
}

// kept has the broker judge the value as `pentect import` does, so that a local PORT=4000 is not masked.
func (v Value) kept(value []byte) broker.Kept {
	return broker.Kept{Address: v.Address, Value: value, Judged: true}
}

// keepValues leaves a value that the user has kept, since it may be newer than the file. An overridden secret becomes
// the predecessor of the value that overrides it, in one write, so that no command ever gets it.
func (p *Plan) keepValues() error {
	entries, err := p.client.Keep(p.keptValues(), broker.KeepOptions{IfAbsent: true})
	if err != nil {
		return err
	}
	var pairs []broker.Kept
	for i, v := range p.Values {
		now, err := scope{client: p.client}.open(entries[i].Handle.Ref())
		switch {
		case err != nil:
			return err
		case !bytes.Equal(now, v.bytes) && (!v.Edited || p.fingerprint(now) != v.earlier):
			p.obstruct(v.Path, 0, fmt.Sprintf("has another %s than the store, whose value stays; `%s` replaces that", v.Name, v.SetCommand()))
		case v.overridden != nil:
			pairs = append(pairs, v.kept(v.overridden), v.kept(v.bytes))
		case v.Edited:
			pairs = append(pairs, v.kept(v.bytes))
		}
		clear(now)
	}
	_, err = p.client.Keep(pairs, broker.KeepOptions{})
	return err
}

func (p *Plan) keptValues() []broker.Kept {
	values := make([]broker.Kept, len(p.Values))
	for i, v := range p.Values {
		values[i] = v.kept(v.bytes)
	}
	return values
}

// forgetImported ends the names that the session has from the files, which would go on hiding the manifest's.
func (p *Plan) forgetImported() error {
	entries, err := p.client.List()
	if err != nil || len(p.Obstacles) > 0 {
		return err
	}
	for _, entry := range entries {
		if entry.Name == "" || entry.Profile != "" || !slices.Contains(p.Files, entry.Source) {
			continue
		}
		if _, err := p.client.At(entry.Dir).Forget(bindings.Ref{Name: entry.Name}); err != nil {
			return err
		}
	}
	return nil
}

// RemovePlaintext removes all of the Files or none, after a new broker has read each value back from the disk.
func (p *Plan) RemovePlaintext() error {
	const again = "no dotenv file was removed; run `pentect init --remove-plaintext` again when that is mended"
	if len(p.Obstacles) > 0 {
		return fault.New("the dotenv files still hold what is nowhere else, as listed above", again)
	}
	if len(p.Values) > 0 {
		if err := p.client.VerifyKept(p.keptValues()); err != nil {
			return fault.WithHint(fmt.Errorf("the values could not be read back: %w", err), again)
		}
	}
	for _, s := range p.sources() {
		if !s.isUnchanged() {
			return fault.New(manifest.Printable(s.path)+" has changed since it was read", again)
		}
	}
	for _, path := range p.Files {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return p.writeRecords(true)
}
