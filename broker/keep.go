package broker

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"pentect/bindings"
	"pentect/broker/keep"
	"pentect/broker/store"
	"pentect/internal/activity"
	"pentect/internal/cijob"
	"pentect/internal/fault"
)

// Kept is a value to keep, and the folder, profile and name to keep it under.
type Kept = store.Kept

// KeepOptions say how to keep.
type KeepOptions struct {
	// IfAbsent leaves a name that has a kept value as it is, even if another broker kept that a moment ago.
	IfAbsent bool
}

type keepRequest struct {
	Values  []Kept
	Options KeepOptions
}

// Keep keeps all values or none, and describes their names. It makes the store and its key if need be.
func (c *Client) Keep(values []Kept, options KeepOptions) ([]Entry, error) {
	if len(values) == 0 {
		return nil, nil
	}
	if err := c.UnlockToKeep(); err != nil {
		return nil, err
	}
	entries, _, err := opKeep.do(c, keepRequest{values, options}, blobsOf(values)...)
	return entries, err
}

func blobsOf(values []Kept) [][]byte {
	blobs := make([][]byte, len(values))
	for i, kept := range values {
		blobs[i] = kept.Value
	}
	return blobs
}

// fill gives a request's values their bytes.
func (c *call) fill(values []Kept) error {
	if len(values) != len(c.in) {
		return errors.New("malformed request: it must have a blob for each value")
	}
	for i := range values {
		values[i].Name, values[i].Value = bindings.Label(values[i].Name), c.in[i]
		if len(c.in[i]) > store.MaxValueSize {
			return fmt.Errorf("the value of %s is too large to keep", values[i].Name)
		}
	}
	return nil
}

var opKeep = newOp("keep", func(c *call, request keepRequest) ([]Entry, error) {
	if err := c.fill(request.Values); err != nil {
		return nil, err
	}
	return c.keep(request.Values, request.Options)
})

// keep sets Displaced in the entry of each name that had another kept value.
func (c *call) keep(values []Kept, options KeepOptions) ([]Entry, error) {
	replaced := make([]bool, len(values))
	entries, err := c.keeper.update(c.root, c.idKey, func(place keep.Place, project *keep.Project) ([]keep.Slot, error) {
		slots := make([]keep.Slot, len(values))
		for i, kept := range values {
			folder, inside := place.Folder(kept.Dir)
			if !inside {
				return nil, fault.New(kept.Name+" belongs to "+kept.Dir+", which is outside this project", "keep it from there")
			}
			slots[i] = keep.Slot{Folder: folder, Profile: kept.Profile, Name: kept.Name}
			old, filled := project.Current[slots[i]]
			if !filled || !options.IfAbsent {
				replaced[i] = filled && !bytes.Equal(old.Bytes, kept.Value)
				project.Set(slots[i], keep.Value{Bytes: kept.Value, Judged: kept.Judged})
			}
		}
		return slots, nil
	})
	for i := range entries {
		if replaced[i] {
			entries[i].Displaced = store.SourceKept
		}
	}
	c.recordKept(activity.Kept, entries)
	return entries, err
}

func (c *call) recordKept(kind activity.Kind, entries []Entry) {
	events := storedEvents(entries)
	for i := range events {
		events[i].Kind = kind
	}
	c.record(events...)
	c.warn(c.traceStored())
}

// KeepMode says which of the names that a command has stored are kept.
type KeepMode int

// The modes.
const (
	// KeepUsual keeps the names that are kept already or declared.
	KeepUsual KeepMode = iota
	KeepAll
	KeepNone
)

// KeepsByDefault is false in a CI job, whose values must not reach the next job on the same machine.
func (c *Client) KeepsByDefault() bool { return !cijob.IsSession(c.session.Name) }

type keepingRequest struct {
	View  store.View
	Place store.Place
	Names []string
}

// Keeping says what becomes of a value that is stored under each entry's name.
func (c *Client) Keeping(entries []Entry) ([]store.Keeping, error) {
	answers := make([]store.Keeping, len(entries))
	byPlace := map[store.Place][]int{}
	for i, entry := range entries {
		byPlace[entry.Place] = append(byPlace[entry.Place], i)
	}
	for place, indexes := range byPlace {
		view, err := c.viewFrom(store.Place{Dir: cmp.Or(place.Dir, c.Place().Dir), Profile: place.Profile})
		if err != nil {
			return nil, err
		}
		request := keepingRequest{View: view, Place: place}
		for _, i := range indexes {
			request.Names = append(request.Names, entries[i].Name)
		}
		found, _, err := opKeeping.do(c, request)
		if err != nil {
			return nil, err
		}
		for at, i := range indexes {
			answers[i] = found[at]
		}
	}
	return answers, nil
}

var opKeeping = newOp("keeping", func(c *call, request keepingRequest) ([]store.Keeping, error) {
	return c.store.Keeping(request.View, request.Place, request.Names), nil
})

// KeepStored keeps values that the session has under the entries' names, all or none of those that mode chooses.
// It returns the entries as they are afterwards.
func (c *Client) KeepStored(entries []Entry, mode KeepMode) ([]Entry, error) {
	if mode == KeepNone || mode == KeepUsual && !c.KeepsByDefault() {
		return entries, nil
	}
	keeping, err := c.Keeping(entries)
	if err != nil {
		return nil, err
	}
	var indexes []int
	var addresses []store.Address
	for i, entry := range entries {
		if keeping[i] == store.KeptByDefault || keeping[i] == store.KeptOnRequest && mode == KeepAll {
			indexes, addresses = append(indexes, i), append(addresses, store.Address{Place: entry.Place, Name: entry.Name})
		}
	}
	if len(addresses) == 0 {
		return entries, nil
	}
	if err := c.UnlockToKeep(); err != nil {
		return nil, err
	}
	kept, _, err := opKeepStored.do(c, addresses)
	if err != nil {
		return nil, err
	}
	entries = slices.Clone(entries)
	for at, i := range indexes {
		entries[i] = kept[at]
	}
	return entries, nil
}

var opKeepStored = newOp("keep-stored", func(c *call, addresses []store.Address) ([]Entry, error) {
	values, err := c.store.OpenToKeep(addresses)
	if err != nil {
		return nil, err
	}
	defer store.Wipe(blobsOf(values))
	return c.keep(values, KeepOptions{})
})

// VerifyKept reads the values back from the disk through a new broker, which gets the key from its place again.
// The session's own broker goes on.
func (c *Client) VerifyKept(values []Kept) error {
	own := c.session
	session := &Session{Name: "verify-" + rand.Text(), Project: c.Root, Config: own.Config, Dirs: own.Dirs, silent: true}
	fresh, err := session.connect(c.unlocking.mayAsk)
	defer func() { _ = session.Stop() }() // if that fails, it ends when it is idle
	if err != nil {
		return err
	}
	defer fresh.Close()
	if err := fresh.Unlock(); err != nil {
		return err
	}
	_, _, err = opCompareKept.do(fresh, values, blobsOf(values)...)
	return err
}

var opCompareKept = newOp("compare-kept", func(c *call, values []Kept) (none, error) {
	if err := c.fill(values); err != nil {
		return none{}, err
	}
	return none{}, c.store.CompareKept(values)
})
