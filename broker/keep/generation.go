package keep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"pentect/internal/config"
	"pentect/internal/fault"
	"pentect/internal/safefile"
)

const (
	keyFileName      = "key.json"
	keyFileVersion   = 1
	identityFileName = "identity.age"
	// draftName is a generation on its way in or out. Only the holder of the lock has one.
	draftName = "draft"
)

// The errors about whether there is a store.
var (
	ErrNoStore = fault.New("nothing has been kept yet", "`pentect set --keep NAME` and `pentect keep NAME` keep a value")
	ErrExists  = errors.New("the store exists already")
)

// Generation is the store under one key. Its exported fields but Dir are stored as JSON in key.json. None is a secret.
type Generation struct {
	Dir     string `json:"-"`
	Version int    `json:"version"`
	// Source is where the key is.
	Source config.StoreKey `json:"key"`
	KeyID  string          `json:"id"`
	// Replaced are the IDs of the earlier keys. Their generations have been copied, and so can be removed.
	Replaced []string `json:"replaced,omitempty"`

	number int
}

// KeyFile returns the path of key.json.
func (g Generation) KeyFile() string { return filepath.Join(g.Dir, keyFileName) }

// IdentityFile returns the path of the key under its passphrase.
func (g Generation) IdentityFile() string { return filepath.Join(g.Dir, identityFileName) }

// NewKey is a key that has been put in its place, and that no store uses yet.
type NewKey struct {
	Key
	Source config.StoreKey
	// Wrapped is the key under its passphrase, if that is the source.
	Wrapped []byte
}

// Current returns the generation that counts, or ErrNoStore.
func (s Store) Current() (Generation, error) {
	numbers, err := s.generations()
	if err != nil {
		return Generation{}, err
	}
	if len(numbers) == 0 {
		return Generation{}, ErrNoStore
	}
	generation, err := s.generation(slices.Max(numbers))
	if errors.Is(err, fs.ErrNotExist) && !exists(generation.Dir) && exists(s.path(generation.number+1)) {
		return s.Current() // a rekey has just ended
	}
	return generation, err
}

func (s Store) generations() (numbers []int, err error) {
	children, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, child := range children {
		number, err := strconv.Atoi(child.Name())
		if err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func (s Store) path(number int) string { return filepath.Join(s.Dir, strconv.Itoa(number)) }

func (s Store) generation(number int) (Generation, error) {
	const hint = "restore it from a backup; the values beside it are untouched, and docs/reference/store.md shows how to recover them"
	g := Generation{Dir: s.path(number), number: number}
	path := g.KeyFile()
	text, err := os.ReadFile(path)
	if err != nil {
		return g, fault.WithHint(err, hint)
	}
	err = json.Unmarshal(text, &g)
	switch {
	case g.Version > keyFileVersion:
		return g, fmt.Errorf("cannot open %s: %w", path, errNewer)
	case err != nil || g.Version < 1 || g.KeyID == "" || !g.Source.Valid():
		return g, fault.New(path+" is damaged", hint)
	}
	return g, nil
}

// Create makes an empty store, or returns ErrExists.
func (s Store) Create(key NewKey) error {
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	numbers, err := s.generations()
	if err != nil {
		return err
	}
	if len(numbers) > 0 {
		return ErrExists
	}
	return s.publish(Generation{number: 1}, key, nil)
}

// Rekey puts every project under a new key, and then removes what was under the old one. It ends the access.
func (a *Access) Rekey(key NewKey) error {
	projects, err := a.ReadAll()
	if err != nil {
		return err
	}
	defer Wipe(projects)
	next := Generation{number: a.number + 1, Replaced: append(a.Replaced, a.KeyID)}
	if err := a.store.publish(next, key, projects); err != nil {
		return fault.WithHint(err, "the store still has its old key")
	}
	return fault.WithHint(a.store.removeReplaced(next), "the new key is in use, but files under the old one remain")
}

// publish writes a whole generation, and only then gives it its number.
func (s Store) publish(g Generation, key NewKey, projects []*Project) error {
	g.Dir, g.Version, g.Source, g.KeyID = filepath.Join(s.Dir, draftName), keyFileVersion, key.Source, key.ID()
	if err := os.RemoveAll(g.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(g.Dir)
	if err := g.fill(key, projects); err != nil {
		return err
	}
	if err := os.Rename(g.Dir, s.path(g.number)); err != nil {
		return err
	}
	return errors.Join(safefile.SyncDir(s.Dir), safefile.SyncDir(filepath.Dir(s.Dir)))
}

func (g Generation) fill(key NewKey, projects []*Project) error {
	if err := safefile.MakeDir(g.Dir); err != nil {
		return err
	}
	description, err := json.Marshal(g)
	if err != nil {
		return err
	}
	files := map[string][]byte{keyFileName: append(description, '\n')}
	if key.Wrapped != nil {
		files[identityFileName], files[identityFileName+spareSuffix] = key.Wrapped, key.Wrapped
	}
	for name, content := range files {
		if err := safefile.Replace(filepath.Join(g.Dir, name), content); err != nil {
			return err
		}
	}
	for _, project := range projects {
		if err := g.write(project, key.Key); err != nil {
			return err
		}
	}
	return safefile.SyncDir(g.Dir)
}

// removeReplaced also removes what an earlier rekey left when it was killed.
func (s Store) removeReplaced(current Generation) error {
	numbers, err := s.generations()
	if err != nil {
		return err
	}
	draft := filepath.Join(s.Dir, draftName)
	for _, number := range numbers {
		g, err := s.generation(number)
		if err != nil || number >= current.number || !slices.Contains(current.Replaced, g.KeyID) {
			continue
		}
		if err := os.Rename(g.Dir, draft); err != nil {
			return err
		}
		if err := os.RemoveAll(draft); err != nil {
			return err
		}
	}
	return nil
}
