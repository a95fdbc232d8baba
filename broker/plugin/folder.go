// Package plugin runs users' own detectors as WebAssembly modules. A module is shown
// one line of text at a time, and all that it can do is point at parts of that line.
package plugin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"pentect/bindings"
	"pentect/internal/config"
	"pentect/internal/textfile"
)

const (
	// ManifestName is the manifest's file in a plugin's folder.
	ManifestName = "plugin.toml"

	interfaceVersion = 1
	maxManifestSize  = 64 << 10
	maxModuleSize    = 16 << 20
	maxTriggerSize   = 256
)

// Manifest says what a plugin is.
type Manifest struct {
	Interface   int    `toml:"interface"`
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Module      string `toml:"module"`
	// Labels are all that the module can report, so that it cannot spell a secret in one.
	Labels []string `toml:"labels"`
	// Triggers, if any, are texts at which the module is called, with the rest of the line.
	Triggers []string `toml:"triggers"`
}

// Hashes are the SHA-256 sums of a plugin's two files, in hex.
type Hashes struct {
	Manifest string `json:"manifest_sha256"`
	Module   string `json:"module_sha256"`
}

// Folder is a plugin as it was read. What is hashed is what runs.
type Folder struct {
	Dir string
	Manifest
	Hashes Hashes
	module []byte
}

// Read reads the plugin in dir.
func Read(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir}
	manifest, err := readRegular(f.manifestPath(), maxManifestSize)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(manifest)
	if err == nil {
		err = config.DecodeTOML(f.manifestPath(), text, &f.Manifest)
	}
	if err != nil {
		return nil, err
	}
	if err := f.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.manifestPath(), err)
	}
	if f.module, err = readRegular(f.modulePath(), maxModuleSize); err != nil {
		return nil, err
	}
	f.Hashes = Hashes{fmt.Sprintf("%x", sha256.Sum256(manifest)), fmt.Sprintf("%x", sha256.Sum256(f.module))}
	return f, nil
}

func (f *Folder) manifestPath() string { return filepath.Join(f.Dir, ManifestName) }
func (f *Folder) modulePath() string   { return filepath.Join(f.Dir, f.Module) }

// readRegular refuses a pipe, which would keep the broker waiting.
func readRegular(path string, limit int) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadAll(file, limit, path)
}

func (m *Manifest) check() error {
	for i, label := range m.Labels {
		m.Labels[i] = bindings.Label(label)
	}
	badTrigger := func(trigger string) bool {
		return trigger == "" || len(trigger) > maxTriggerSize || strings.ContainsFunc(trigger, unicode.IsControl)
	}
	switch {
	case m.Interface != interfaceVersion:
		return fmt.Errorf("interface must be %d, the one that this version of Pentect has", interfaceVersion)
	case !bindings.IsName(m.Name):
		return errors.New("name must be letters, digits, '_', '.' and '-'")
	case !filepath.IsLocal(m.Module):
		return errors.New("module must be a file inside the plugin's folder")
	case len(m.Labels) == 0:
		return errors.New("labels must list at least one label")
	case slices.ContainsFunc(m.Triggers, badTrigger):
		return fmt.Errorf("a trigger must be 1 to %d bytes, with no control character", maxTriggerSize)
	}
	return nil
}
