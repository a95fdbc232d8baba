package broker

import (
	"errors"
	"sync"

	"pentect/broker/identity"
	"pentect/broker/keep"
	"pentect/broker/store"
	"pentect/broker/vault"
	"pentect/internal/fault"
	"pentect/internal/filestamp"
)

var errLocked = fault.New("the store is locked", "run `pentect store unlock` in a terminal of your own")

// keeper holds the encrypted store's key, and has the session's kept names follow the store's files. Other brokers
// write those too, so it looks at them before every request.
type keeper struct {
	files keep.Store
	vault *vault.Vault
	names *store.Store

	mu       sync.Mutex
	key      *vault.Sealed
	projects map[string]*keptProject // by the root that commands give
}

// keptProject is what the last look at a project's files found.
type keptProject struct {
	place keep.Place
	// stamps are those of the files that decided. It is nil if the next request must look again.
	stamps map[string]filestamp.Stamp
	// err says why the session does not have the project's values.
	err error
	// loaded is set while it may have some.
	loaded bool
}

func (p *keptProject) changed() bool {
	for path, stamp := range p.stamps {
		if filestamp.Of(path) != stamp {
			return true
		}
	}
	return p.stamps == nil
}

// watch must come before path is read.
func (p *keptProject) watch(path string) {
	stamp := filestamp.Of(path)
	if !stamp.Settled() {
		p.stamps = nil
	} else if p.stamps != nil {
		p.stamps[path] = stamp
	}
}

// hold takes the text of the store's key.
func (k *keeper) hold(text []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.key != nil {
		k.vault.Erase(*k.key)
	}
	k.key = new(k.vault.Seal(text))
	for _, project := range k.projects {
		project.stamps = nil
	}
}

func (k *keeper) open() (*keep.Access, error) {
	if k.key == nil {
		return nil, errLocked
	}
	text, err := k.vault.Open(*k.key)
	if err != nil {
		return nil, err
	}
	defer store.Wipe(text)
	keys, err := keep.ParseKeys(text[0])
	if err != nil {
		return nil, err
	}
	access, err := k.files.Open(keys[0])
	if errors.Is(err, keep.ErrOtherKey) || errors.Is(err, keep.ErrNoStore) {
		return nil, errLocked
	}
	return access, err
}

// checkWritable returns nil if the project at root can keep values.
func (k *keeper) checkWritable(root string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, err := keep.Locate(root); err != nil {
		return err
	}
	access, err := k.open()
	if err == nil {
		access.Close()
	}
	return err
}

func (k *keeper) project(root string) *keptProject {
	if k.projects[root] == nil {
		k.projects[root] = new(keptProject)
	}
	return k.projects[root]
}

// follow returns nil if the session has all that is kept for the project at root. If not, it has none of it,
// since any value may have been replaced.
func (k *keeper) follow(root string, idKey identity.Key) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.project(root)
	if !p.changed() {
		return p.err
	}
	p.stamps = map[string]filestamp.Stamp{}
	place, values, err := k.read(root, p)
	if values != nil {
		defer values.Wipe()
		err = k.load(p, place, values, idKey, nil)
	}
	if err != nil || values == nil {
		k.unload(p, idKey)
	}
	if err != nil && !errors.Is(err, errLocked) {
		p.stamps = nil
	}
	p.err = err
	return err
}

// changedRoots returns the projects whose values the session has, and whose files have changed since.
func (k *keeper) changedRoots() (roots []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for root, p := range k.projects {
		if p.loaded && p.changed() {
			roots = append(roots, root)
		}
	}
	return roots
}

// read returns no values for a project that has none.
func (k *keeper) read(root string, p *keptProject) (place keep.Place, values *keep.Project, err error) {
	p.watch(k.files.Dir)
	generation, err := k.files.Current()
	if errors.Is(err, keep.ErrNoStore) {
		return place, nil, nil
	}
	if err != nil {
		return place, nil, err
	}
	p.watch(generation.Dir)
	p.watch(generation.KeyFile())
	place, err = keep.Locate(root)
	if err != nil {
		return place, nil, err
	}
	p.watch(place.Marker())
	id, err := k.files.Identify(place)
	if err != nil || !generation.Has(id) {
		return place, nil, err
	}
	p.watch(generation.File(id))
	access, err := k.open()
	if err != nil {
		return place, nil, err
	}
	defer access.Close()
	_, _ = access.Enrol(place) // this only notes a rename or a `git init`, and reading needs no writable disk
	values, err = access.Read(id)
	return place, values, err
}

func (k *keeper) load(p *keptProject, place keep.Place, values *keep.Project, idKey identity.Key, prefer []store.Address) error {
	if place.Root != p.place.Root {
		k.unload(p, idKey)
	}
	p.place, p.loaded = place, true
	project := store.KeptProject{Root: place.Root, Current: keptAt(place, values.Current), Previous: keptAt(place, values.Previous)}
	return k.names.LoadKept(idKey, project, prefer)
}

func (k *keeper) unload(p *keptProject, idKey identity.Key) {
	if p.loaded {
		_ = k.names.LoadKept(idKey, store.KeptProject{Root: p.place.Root}, nil) // only adding can fail
	}
	p.loaded = false
}

func keptAt(place keep.Place, values map[keep.Slot]keep.Value) []store.Kept {
	kept := make([]store.Kept, 0, len(values))
	for _, slot := range keep.Slots(values) {
		kept = append(kept, store.Kept{Address: addressOf(place, slot), Value: values[slot].Bytes, Judged: values[slot].Judged})
	}
	return kept
}

func addressOf(place keep.Place, slot keep.Slot) store.Address {
	return store.Address{Place: store.Place{Dir: place.Path(slot.Folder), Profile: slot.Profile}, Name: slot.Name}
}

// edit changes a project's values, and returns the slots that it was about.
type edit func(place keep.Place, project *keep.Project) ([]keep.Slot, error)

// update writes an edit, and describes its names. They have their kept values from then on.
func (k *keeper) update(root string, idKey identity.Key, change edit) ([]Entry, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	place, err := keep.Locate(root)
	if err != nil {
		return nil, err
	}
	access, err := k.open()
	if err != nil {
		return nil, err
	}
	defer access.Close()
	id, err := access.Enrol(place)
	if err != nil {
		return nil, err
	}
	var slots []keep.Slot
	values, err := access.Update(id, func(project *keep.Project) (err error) {
		project.Path = place.Root
		slots, err = change(place, project)
		if err == nil && len(project.Current)+len(project.Previous) > store.MaxEntries {
			return store.ErrFull // no broker could load it
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer values.Wipe()
	addresses := make([]store.Address, len(slots))
	for i, slot := range slots {
		addresses[i] = addressOf(place, slot)
	}
	p := k.project(root)
	p.stamps = nil
	if err := k.load(p, place, values, idKey, addresses); err != nil {
		return nil, err
	}
	return k.names.DescribeKept(addresses), nil
}

// hasValues reports whether the project at root had a file at the last look.
func (k *keeper) hasValues(root string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.project(root).loaded
}
