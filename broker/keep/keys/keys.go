// Package keys gets the store's key from where the user has it: the OS keychain, a passphrase or an identity file.
// It runs in the process that the user started, which has the terminal and the desktop's session.
package keys

import (
	"errors"
	"fmt"

	"pentect/broker/keep"
	"pentect/internal/config"
	"pentect/internal/fault"
)

const choices = `choose where its key is, in your config (docs/reference/config.md says where that is):
  [store]
  key = "keychain"     # the OS keychain
  key = "passphrase"   # asked at a terminal, once for each broker
  key = "file:PATH"    # an identity from age-keygen, for servers and CI`

// Terminal is where a person can be asked. It is nil if nobody can be.
type Terminal interface {
	// Secret returns an answer that was not shown.
	Secret(question string) ([]byte, error)
	Say(line string)
}

// Get returns the key of a generation. setting is store.key, and if it is set, no other place is tried.
func Get(generation keep.Generation, setting config.StoreKey, terminal Terminal) (keep.Key, error) {
	source := generation.Source
	if setting.File() != "" {
		source = setting // the file may have moved, or hold a key that was recovered
	} else if setting != "" && setting != source {
		return keep.Key{}, fault.New(fmt.Sprintf("store.key is %q, but the store's key is %q", setting, source),
			"`pentect store rekey` moves the store to the key that the setting names")
	}
	keys, err := load(generation, source, terminal)
	if err != nil {
		return keep.Key{}, err
	}
	for _, key := range keys {
		if key.ID() == generation.KeyID {
			return key, nil
		}
	}
	return keep.Key{}, fault.New(fmt.Sprintf("%s is not the store's key, which was made with %s", source, generation.Source),
		"put the right key back; with the old key in its old place, `pentect store rekey` moves the store to a new one")
}

func load(generation keep.Generation, source config.StoreKey, terminal Terminal) ([]keep.Key, error) {
	switch source {
	case config.KeyKeychain:
		return fromKeychain(generation.KeyID)
	case config.KeyPassphrase:
		return fromPassphrase(generation.IdentityFile(), terminal)
	}
	keys, err := FromFile(source.File())
	return keys, fault.WithHint(err, "put the store's key back there, or name its new place in store.key")
}

// Make returns a key for a new generation, once it is safe in the place that source names.
// With no source that is the keychain, or else a passphrase if the person at the terminal wants one.
func Make(source config.StoreKey, terminal Terminal) (keep.NewKey, error) {
	if path := source.File(); path != "" {
		keys, err := FromFile(path)
		if err != nil {
			return keep.NewKey{}, fault.WithHint(err, "if no file is there, `pentect store rekey` makes one, as `age-keygen -o` does")
		}
		return keep.NewKey{Key: keys[0], Source: source}, nil
	}
	key, err := keep.GenerateKey()
	if err != nil {
		return keep.NewKey{}, err
	}
	if source == config.KeyPassphrase {
		return underPassphrase(key, terminal)
	}
	err = toKeychain(key)
	if err == nil || source == config.KeyKeychain {
		return keep.NewKey{Key: key, Source: config.KeyKeychain}, err
	}
	noKey := fault.New("the store has no key yet, and "+err.Error(), choices)
	if terminal == nil {
		return keep.NewKey{}, noKey
	}
	terminal.Say("The store needs a key, and " + err.Error() + ". A passphrase can protect it; Enter alone declines.")
	made, err := underPassphrase(key, terminal)
	if errors.Is(err, ErrNoPassphrase) {
		return made, noKey
	}
	return made, err
}
