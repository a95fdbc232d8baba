package broker

import (
	"cmp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker/store"
	"pentect/internal/fault"
)

// Supplier knows the manifests and the sources. It runs in the process that the user started, which has their
// terminal, their logins and the network. Its methods are called concurrently.
type Supplier interface {
	// Manifests returns what is declared at or above a folder, each manifest's names in order.
	Manifests(session *Session, place store.Place) ([]store.Manifest, error)
	// Fetch asks the sources, and has one answer for each want. The caller wipes the values.
	Fetch(client *Client, wants []store.Want) []Answer
	// Generate makes and keeps a value for each missing name whose manifest says how.
	Generate(client *Client, missing []store.Address) error
}

// Answer is a source's value, or why it has none.
type Answer struct {
	store.Fetched
	Err error
}

var supplier Supplier

// SetSupplier gives all of this process's clients a manifest's names. Call it before the first one connects.
func SetSupplier(s Supplier) { supplier = s }

// supplied describes a query's references, after getting what they want. A value that arrives may show another
// to be needed, so it goes on until each want has been tried once.
func (c *Client) supplied(q query) ([]Entry, error) {
	tried := map[store.Want]error{}
	for {
		entries, _, err := opLookup.do(c, q)
		if err != nil || !hasSupplier() {
			return entries, err
		}
		var wants []store.Want
		for i := range entries {
			for _, want := range entries[i].Wants {
				failure, known := tried[want]
				if !known {
					tried[want], wants = nil, append(wants, want)
				}
				explain(&entries[i], want, failure)
			}
		}
		if len(wants) == 0 {
			return entries, nil
		}
		c.obtain(wants, tried)
	}
}

// explain gives an entry that has no value the reason why one of its wants failed.
func explain(entry *Entry, want store.Want, failure error) {
	if failure == nil || entry.State == store.Live {
		return
	}
	entry.Problem, entry.Hint = failure.Error(), cmp.Or(fault.Hint(failure), "mend that, and run the command again")
	if want.Name != entry.Name && entry.Name != "" {
		entry.Problem = "it needs " + want.Name + ": " + entry.Problem
	}
}

// obtain tries each want, and notes why one has failed.
func (c *Client) obtain(wants []store.Want, failures map[store.Want]error) {
	byKind := map[store.WantKind][]store.Want{}
	for _, want := range wants {
		byKind[want.Kind] = append(byKind[want.Kind], want)
	}
	if kept := byKind[store.WantKept]; len(kept) > 0 {
		err := c.obtainKept(kept)
		for _, want := range kept {
			failures[want] = err
		}
	}
	for want, result := range c.fetchFromSources(byKind[store.WantFetched]) {
		failures[want] = result.err()
	}
	for _, want := range byKind[store.WantReferred] {
		failures[want] = c.obtainReferred(want)
	}
}

func (c *Client) obtainKept(wants []store.Want) error {
	if err := c.Unlock(); err != nil {
		return err
	}
	missing := make([]store.Address, len(wants))
	for i, want := range wants {
		missing[i] = want.Address
	}
	return supplier.Generate(c, missing)
}

// obtainReferred supplies a name that a followed file refers to, as the manifests of that file's folder declare it.
func (c *Client) obtainReferred(want store.Want) error {
	view, err := c.viewFrom(want.Place)
	declares := func(m store.Manifest) bool { return m.Find(want.Name) != nil }
	if err != nil || !slices.ContainsFunc(view.Manifests, declares) || slices.Contains(c.referring, want) {
		return err
	}
	inner := *c
	inner.referring = append(slices.Clip(c.referring), want)
	ref := bindings.Ref{Name: want.Name}
	entries, err := inner.supplied(query{view, []bindings.Ref{ref}})
	if err != nil {
		return err
	}
	return entries[0].Err(ref)
}

// FetchLocalSources gets the values of the trusted names that come from a variable or a dotenv file, so that they are
// masked before anything uses them. Other sources wait for their first use, since they may be slow or ask the user.
func (c *Client) FetchLocalSources() {
	entries, _ := c.List() // a command that uses a name is told of any fault
	var refs []bindings.Ref
	for _, entry := range entries {
		isLocal := func(w store.Want) bool {
			return strings.HasPrefix(w.Source, "env://") || strings.HasPrefix(w.Source, "dotenv://")
		}
		if entry.State == store.Pending && len(entry.Wants) == 1 && isLocal(entry.Wants[0]) {
			refs = append(refs, entry.Ref())
		}
	}
	_, _ = c.Lookup(refs)
}
