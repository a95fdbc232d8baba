package shellhook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/exec/argv"
)

// Store tells a rewriter what the session holds. It gives out no value.
type Store interface {
	Lookup(refs []bindings.Ref) ([]broker.Entry, error)
}

// A Catalog asks a Store about each reference once, and keeps the first failure for Err.
type Catalog struct {
	store   Store
	entries map[bindings.Ref]broker.Entry
	err     error
	// texts are the code and the files that the command will run.
	texts []string
}

// NewCatalog returns an empty catalog.
func NewCatalog(store Store) *Catalog {
	return &Catalog{store: store, entries: map[bindings.Ref]broker.Entry{}}
}

func (c *Catalog) learn(refs ...bindings.Ref) {
	var missing []bindings.Ref
	for _, ref := range refs {
		if _, known := c.entries[ref]; !known {
			missing = append(missing, ref)
		}
	}
	if len(missing) == 0 || c.err != nil {
		return
	}
	var entries []broker.Entry
	entries, c.err = c.store.Lookup(missing)
	for i, entry := range entries {
		c.entries[missing[i]] = entry
	}
}

// Holds reports whether the session has a value for ref now, or should have one but for a failure.
// A command must then fail to get it, and not go on without it or with a default.
func (c *Catalog) Holds(ref bindings.Ref) bool {
	c.learn(ref)
	return c.entries[ref].IsDue()
}

// IsSecret reports whether the session has a value for ref that no argument may have: no plain setting or stand-in.
func (c *Catalog) IsSecret(ref bindings.Ref) bool {
	return c.Holds(ref) && c.entries[ref].Secrecy != detect.Plain && !c.IsPinned(ref)
}

// IsPinned reports whether a command gets a stand-in for ref.
func (c *Catalog) IsPinned(ref bindings.Ref) bool { return c.Holds(ref) && c.entries[ref].Pin != nil }

// CheckDestination refuses a vendor's key that a command has for another host, among refs or in a file that it sends.
func (c *Catalog) CheckDestination(words []string, refs ...bindings.Ref) error {
	if err := argv.CheckUploads(words); err != nil || len(refs) == 0 || !argv.ChecksDestination(words) {
		return err
	}
	c.learn(refs...)
	for _, ref := range refs {
		if err := argv.CheckDestination(words, ref.Bare(), c.entries[ref]); err != nil {
			return err
		}
	}
	return nil
}

// Expect notes text that the command will run, for Expected.
func (c *Catalog) Expect(texts ...string) { c.texts = append(c.texts, texts...) }

// Expected returns the references that have been asked about, and those that the command's texts mention.
func (c *Catalog) Expected() (asked, mentioned []bindings.Ref) {
	found := map[bindings.Ref]bool{}
	for _, text := range c.texts {
		for mention := range BindingsIn(text) {
			found[mention.Ref] = true
		}
		for match := range bindings.FindHandles([]byte(text)) {
			found[match.Handle.Referent()] = true
		}
	}
	return slices.Collect(maps.Keys(c.entries)), slices.Collect(maps.Keys(found))
}

// Handle returns the handle of ref's value, if the session holds it.
func (c *Catalog) Handle(ref bindings.Ref) bindings.Handle {
	c.learn(ref)
	return c.entries[ref].Handle
}

// Usable returns why the first of refs that cannot be injected now cannot be.
func (c *Catalog) Usable(refs []bindings.Ref) error {
	c.learn(refs...)
	for _, ref := range refs {
		if err := cmp.Or(c.err, c.entries[ref].Err(ref)); err != nil {
			return err
		}
	}
	return nil
}

// Err returns why the store could not be asked.
func (c *Catalog) Err() error { return c.err }

// A Mode says what a statement does with a value, and so when loading it fails.
type Mode byte

// The modes, from the most lenient to the strictest.
const (
	Optional      Mode = '?' // has a default
	Required      Mode = '!'
	InEnvironment Mode = '+' // is required, and goes whole into a program's environment
	Integer       Mode = '#'
)

// IsStricter reports whether m fails in more cases than other.
func (m Mode) IsStricter(other Mode) bool {
	const order = "?!+#"
	return strings.IndexByte(order, byte(m)) > strings.IndexByte(order, byte(other))
}

// A Need is one value that a statement loads.
type Need struct {
	Ref  bindings.Ref
	Mode Mode
}

// String returns the need as rewritten text asks for it, such as !PENTECT_TOKEN.
func (n Need) String() string { return string(n.Mode) + n.Ref.Binding() }

// ParseNeed undoes String.
func ParseNeed(request string) (Need, error) {
	ref, ok := bindings.ParseVariable(request[min(1, len(request)):])
	if !ok {
		return Need{}, bindings.ErrNotRef
	}
	return Need{ref, Mode(request[0])}, nil
}
