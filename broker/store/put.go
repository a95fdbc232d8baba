package store

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/identity"
	"pentect/internal/dotenv"
	"pentect/internal/fault"
	"pentect/internal/textfile"
)

// MaxValueSize limits one value.
const MaxValueSize = dotenv.MaxValueSize

var errTooLarge = errors.New("the value is larger than the limit of " + textfile.Size(MaxValueSize))

// Item is a value to store.
type Item struct {
	// Name is spelled as in its source. bindings.Label makes the name or label of it.
	Name  string
	Value []byte `json:"-"`
	// File is the absolute path of a dotenv file in which Name is a key, for the name to follow.
	File string `json:",omitempty"`
	// Source overrides that of the Options.
	Source string `json:",omitempty"`
}

// Options say how to store.
type Options struct {
	// Source is one of the Source constants. For an item with a File it is that file.
	Source string
	// TTL is how long the names last, if not zero.
	TTL time.Duration
	// Classify leaves plain settings visible. Otherwise every value is hidden.
	Classify bool
	// Unnamed gives handles but no names, and revives nothing.
	Unnamed bool
	// Literal keeps a reference inside a value as text. Otherwise it stands for its value.
	Literal bool
}

// addition is an item on its way in.
type addition struct {
	Item
	// address has the label, and for a name its place too.
	address Address
	tier    tier
	origin  string
	inputs  []*name
	secrecy detect.Secrecy
	named   bool
	expires time.Time
	stack   *stack
	// formerLabel is the label that the value had before the broker restarted.
	formerLabel string
}

// Put stores all items, or none.
func (s *Store) Put(view View, items []Item, options Options) ([]Entry, error) {
	s.lock()
	defer s.mu.Unlock()
	expires := deadline(options.TTL)
	additions := make([]addition, 0, len(items))
	defer func() { wipeAdditions(additions) }()
	for _, item := range items {
		item.Source = cmp.Or(item.File, item.Source, options.Source)
		a, err := s.prepare(view, item, options)
		if err != nil {
			return nil, err
		}
		a.expires = expires
		if item.File != "" {
			a.stack = s.stackFor(view.homeOf(item.File), item.File, a.address.Name)
			a.address.Place = a.stack.place
		} else if a.named {
			a.address = s.locate(view, a.address.Name).Address
		}
		additions = append(additions, a)
	}
	return s.add(view.Key, additions)
}

// prepare returns an addition with a copy of the value of its own.
func (s *Store) prepare(view View, item Item, options Options) (a addition, err error) {
	a = addition{Item: item, address: Address{Name: bindings.Label(item.Name)}, named: !options.Unnamed}
	if options.Literal {
		a.Value = bytes.Clone(item.Value)
	} else if a.Value, err = s.expand(view, item.Value); err != nil {
		return a, fault.New("the value of "+item.Name+" cannot be stored: "+err.Error(), fault.Hint(err))
	}
	if len(a.Value) > MaxValueSize {
		clear(a.Value)
		return a, errTooLarge
	}
	if a.named && s.judge.IsStandIn(a.Value) {
		return a, fault.New("the value for "+item.Name+" is the stand-in of a pinned secret, and is not stored",
			"to copy that secret, store its reference:  echo '$"+bindings.Prefix+"NAME' | pentect set "+item.Name)
	}
	a.secrecy = s.secrecyOf(a.Item, options.Classify)
	return a, nil
}

func wipeAdditions(additions []addition) {
	for _, a := range additions {
		clear(a.Value)
	}
}

func (s *Store) add(key identity.Key, additions []addition) ([]Entry, error) {
	values, err := s.seal(key, additions)
	if err != nil {
		return nil, err
	}
	s.announce(additions, values)
	// Each value is held while the names move, or two names that swap values would kill one.
	for i, a := range additions {
		if a.named {
			values[i].names++
		}
	}
	entries := make([]Entry, len(additions))
	for i, a := range additions {
		if a.named {
			entries[i] = s.bind(a, values[i])
		} else {
			entries[i] = values[i].describe()
		}
	}
	return entries, nil
}

// seal finds or makes the value of each addition. Only a name revives a dead one.
func (s *Store) seal(key identity.Key, additions []addition) ([]*value, error) {
	prints := make([]fingerprint, len(additions))
	for i, a := range additions {
		prints[i] = s.fingerprint(a.Value)
	}
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	if !s.hasRoom(additions, prints) {
		return nil, ErrFull
	}
	// Of DB_USER=app and DB_PASSWORD=app, it is the password that labels the handle.
	for i, a := range additions {
		if a.secrecy != detect.Plain && s.byPrint[prints[i]] == nil {
			s.register(key, a.Value, prints[i], cmp.Or(a.formerLabel, a.address.Name))
		}
	}
	values := make([]*value, len(additions))
	for i, a := range additions {
		v := s.byPrint[prints[i]]
		if v == nil {
			v = s.register(key, a.Value, prints[i], cmp.Or(a.formerLabel, a.address.Name))
		}
		if v.state == Unknown || (a.named && v.state != Live) {
			v.state, v.source, v.sealed = Live, a.Source, s.vault.Seal(a.Value)
			delete(s.history.ended, v.handle.ID)
		}
		if a.named && v.copyOf != nil {
			// What was DATABASE_URL_PART is now a value in its own right.
			v.copyOf = nil
			v.relabel(a.address.Name)
		}
		v.addAlias(a.address.Name)
		v.addAlias(cmp.Or(a.formerLabel, a.address.Name))
		values[i] = v
	}
	return values, nil
}

func (s *Store) hasRoom(additions []addition, prints []fingerprint) bool {
	if max(len(s.values), s.nameCount)+len(additions) <= MaxEntries {
		return true
	}
	newValues, newNames := map[fingerprint]bool{}, map[Address]bool{}
	for i, a := range additions {
		if s.byPrint[prints[i]] == nil {
			newValues[prints[i]] = true
		}
		if a.named && s.at(a.tier, a.address) == nil {
			newNames[a.address] = true
		}
	}
	return len(s.values)+len(newValues) <= MaxEntries && s.nameCount+len(newNames) <= MaxEntries
}

func (s *Store) register(key identity.Key, plain []byte, sum fingerprint, label string) *value {
	v := &value{handle: bindings.Handle{Label: label, ID: bindings.NewID(key, plain)}, state: Unknown}
	s.byPrint[sum], s.byID[v.handle.ID], s.values = v, v, append(s.values, v)
	return v
}
